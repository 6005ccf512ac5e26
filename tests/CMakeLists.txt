find_package(Catch2 REQUIRED)
find_package(ZLIB REQUIRED)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  add_library(warpline_test_main ALIAS Catch2::Catch2WithMain)
else()
  file(CONFIGURE OUTPUT main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(warpline_test_main STATIC "${CMAKE_CURRENT_BINARY_DIR}/main.cpp")
  target_link_libraries(warpline_test_main PUBLIC Catch2::Catch2)
  target_compile_options(warpline_test_main PRIVATE -O0)
endif()

# A file named *_gpu_test.cpp needs a GPU, and any other *_test.cpp runs on the host.
warpline_find_sources(host_tests *_test.cpp)
warpline_find_sources(gpu_tests *_gpu_test.cpp)
list(REMOVE_ITEM host_tests ${gpu_tests})
if(NOT WARPLINE_HAS_CUDA)
  list(REMOVE_ITEM gpu_tests engine/operation_gpu_test.cpp)
endif()

add_executable(warpline_tests ${host_tests})
target_link_libraries(warpline_tests PRIVATE warpline_app warpline_flags warpline_test_main)
add_test(NAME host COMMAND warpline_tests)

add_executable(warpline_gpu_tests ${gpu_tests})
target_compile_definitions(warpline_gpu_tests PRIVATE $<$<BOOL:${WARPLINE_HAS_CUDA}>:WARPLINE_HAS_CUDA>)
target_link_libraries(warpline_gpu_tests PRIVATE warpline_engine warpline_keywords warpline_test_main)
add_test(NAME gpu COMMAND warpline_gpu_tests)

foreach(target warpline_tests warpline_gpu_tests)
  target_link_libraries(${target} PRIVATE ZLIB::ZLIB)
  target_compile_definitions(${target} PRIVATE WARPLINE_USUAL_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
  # Catch2's headers and macros take longer to compile than the tests take to run. Files are compiled several at a
  # time, so names in unnamed namespaces must differ between them.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
  warpline_optimise_less(-O1 -O1 ${target})
endforeach()
set_tests_properties(host gpu PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)

# The command-line tests preload it, to stand in for disks and libraries that this machine lacks.
add_library(warpline_faults MODULE support/faults.cpp)
target_include_directories(warpline_faults SYSTEM PRIVATE ${heif_INCLUDE_DIRS})
target_link_libraries(warpline_faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(warpline_faults PROPERTIES
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

add_subdirectory(fuzz)
