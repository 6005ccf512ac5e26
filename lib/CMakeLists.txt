# warpline_layer(FOLDER [target...]) makes warpline_FOLDER of the sources in that folder. A file named
# *_launcher.cpp needs the CUDA Toolkit.
function(warpline_layer folder)
  warpline_find_sources(sources ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "^runtime/cuda/|no_cuda\\.cpp$|keyword_spelling\\.cpp$")
  if(NOT WARPLINE_HAS_CUDA)
    list(FILTER sources EXCLUDE REGEX "_launcher\\.cpp$")
  endif()
  warpline_library(${folder} SOURCES ${sources} USES ${ARGN})
endfunction()

warpline_layer(core fmt::fmt PkgConfig::xxhash Threads::Threads ${CMAKE_DL_LIBS})
warpline_layer(io warpline_core)
warpline_layer(graph warpline_core)
warpline_layer(runtime warpline_graph)
warpline_layer(codecs warpline_graph warpline_io GIF::GIF JPEG::JPEG PNG::PNG TIFF::TIFF PkgConfig::deflate
  PkgConfig::lcms PkgConfig::stb PkgConfig::webp nlohmann_json::nlohmann_json)
warpline_layer(ops warpline_graph PkgConfig::highway)
if(WARPLINE_SMALL_UNITS)
  warpline_compile_by_folder(warpline_ops)
endif()
# It uses templates that the operations specialise.
set_source_files_properties(ops/steps.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
warpline_layer(planning warpline_codecs warpline_ops)
warpline_layer(data warpline_planning)
if(WARPLINE_HAS_CUDA)
  warpline_find_sources(sources runtime/cuda/*.cpp)
  warpline_library(cuda SOURCES ${sources} USES warpline_runtime warpline_kernels)
  target_compile_definitions(warpline_graph PUBLIC WARPLINE_HAS_CUDA)
  target_link_libraries(warpline_codecs PUBLIC warpline_cuda)
  target_link_libraries(warpline_ops PUBLIC warpline_cuda)
else()
  warpline_library(cuda SOURCES runtime/no_cuda.cpp USES warpline_runtime)
endif()
warpline_layer(engine warpline_data warpline_cuda)
# Every program links one spelling of the options' names: this, or the command line's flags.
add_library(warpline_keywords OBJECT core/keyword_spelling.cpp)
target_link_libraries(warpline_keywords PRIVATE warpline_core)

if(WARPLINE_XXHASH_DISPATCH)
  target_compile_definitions(warpline_core PRIVATE WARPLINE_XXHASH_DISPATCH)
endif()
target_include_directories(warpline_data SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})
target_include_directories(warpline_codecs SYSTEM PRIVATE ${heif_INCLUDE_DIRS})
target_compile_definitions(warpline_engine PRIVATE WARPLINE_VERSION="${PROJECT_VERSION}")
warpline_optimise_less(-O2 -O0 warpline_planning warpline_data warpline_engine)
include(ops/Vectors.cmake)

add_library(warpline_shared SHARED)
add_library(warpline::warpline ALIAS warpline_shared)
foreach(part core io graph runtime codecs ops planning data cuda engine keywords)
  target_sources(warpline_shared PRIVATE $<TARGET_OBJECTS:warpline_${part}>)
endforeach()
target_link_libraries(warpline_shared PRIVATE warpline_engine)
# The caller may have a CUDA runtime of its own, so ours stays hidden. Helper threads outlive a dlclose.
target_link_options(warpline_shared PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
target_compile_features(warpline_shared INTERFACE cxx_std_20)
target_include_directories(warpline_shared INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
# Option structs grow, so a program is built again for each minor release; its source stays valid.
set_target_properties(warpline_shared PROPERTIES
  OUTPUT_NAME warpline EXPORT_NAME warpline LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
