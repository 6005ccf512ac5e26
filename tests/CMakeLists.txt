find_package(Catch2 REQUIRED)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  add_library(warpline_test_main ALIAS Catch2::Catch2WithMain)
else()
  file(CONFIGURE OUTPUT main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(warpline_test_main STATIC "${CMAKE_CURRENT_BINARY_DIR}/main.cpp")
  target_link_libraries(warpline_test_main PUBLIC Catch2::Catch2)
  target_compile_options(warpline_test_main PRIVATE -O0)
endif()

add_executable(warpline_tests
  app/values_test.cpp
  core/arena_test.cpp
  core/shares_test.cpp
  engine/fitter_test.cpp
  engine/library_test.cpp
  engine/stack_test.cpp
  io/atomic_file_test.cpp
  io/flat_deflate_test.cpp
  io/headers_test.cpp
  io/match_table_test.cpp
  ops/fft_test.cpp
  ops/field_test.cpp
  ops/jpeg_test.cpp
  ops/resample_test.cpp
  pipeline/resources_test.cpp
  pipeline/scheduler_test.cpp)
target_link_libraries(warpline_tests PRIVATE warpline_app warpline_test_main)
add_test(NAME host COMMAND warpline_tests)

add_executable(warpline_gpu_tests gpu/arrays_test.cpp gpu/device_test.cpp gpu/homography_test.cpp gpu/jpeg_test.cpp)
target_sources(warpline_gpu_tests PRIVATE $<$<BOOL:${WARPLINE_HAS_CUDA}>:gpu/operation_test.cpp>)
target_compile_definitions(warpline_gpu_tests PRIVATE $<$<BOOL:${WARPLINE_HAS_CUDA}>:WARPLINE_HAS_CUDA>)
target_link_libraries(warpline_gpu_tests PRIVATE warpline_engine warpline_test_main)
add_test(NAME gpu COMMAND warpline_gpu_tests)

set_source_files_properties(ops/jpeg_test.cpp gpu/jpeg_test.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPLINE_USUAL_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
set_tests_properties(host gpu PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)

# The command-line tests preload it, to stand in for disks and libraries that this machine lacks.
add_library(warpline_faults MODULE support/faults.cpp)
target_include_directories(warpline_faults SYSTEM PRIVATE ${heif_INCLUDE_DIRS})
target_link_libraries(warpline_faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(warpline_faults PROPERTIES
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

add_subdirectory(fuzz)
