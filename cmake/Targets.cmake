set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Debian 12's CMake cannot ask nvcc for C++20, so the kernels and their headers keep to C++17.
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# The same objects make the program and the shared library, which exports what lib/include declares.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Sets `variable` to the files below this folder that match one of the patterns. A new file is found by the
# next build, so no list names it.
function(warpline_find_sources variable)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Compiles each folder of the target as a unit of its own, so that a change to one does not rebuild the others.
function(warpline_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# warpline_library(NAME SOURCES file... [USES target...]) makes the static library warpline_NAME. Its C++ files
# are compiled as one unit, since most of the time for a small file goes into the headers. Names in unnamed
# namespaces must therefore differ between them.
function(warpline_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(warpline_${name} STATIC ${arg_SOURCES})
  set_property(GLOBAL APPEND PROPERTY warpline_libraries warpline_${name})
  target_link_libraries(warpline_${name} PUBLIC warpline_settings ${arg_USES})
  set_target_properties(warpline_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Lowers the optimisation of targets whose code has no loops over pixels, and would only take longer to compile.
# `sanitized` is the level under a sanitizer.
function(warpline_optimise_less level sanitized)
  if(WARPLINE_SANITIZE)
    set(level ${sanitized})
  endif()
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
  endforeach()
endfunction()
