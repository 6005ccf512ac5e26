add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(ops)
add_subdirectory(pipeline)
add_subdirectory(gpu)
add_subdirectory(engine)

add_library(warpline_shared SHARED)
add_library(warpline::warpline ALIAS warpline_shared)
foreach(part core io ops pipeline gpu engine)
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
