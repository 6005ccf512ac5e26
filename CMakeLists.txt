cmake_minimum_required(VERSION 3.25)
project(warpline VERSION 0.2.0 DESCRIPTION "Batch image processing on the GPU or the CPU" LANGUAGES CXX)

set(WARPLINE_CUDA AUTO CACHE STRING "Build the GPU code: AUTO (if the CUDA Toolkit is found), NATIVE (for the CPU and any GPUs of this machine alone), ON or OFF")
option(WARPLINE_TESTS "Build the tests, the benchmarks and the examples" ON)
option(WARPLINE_WERROR "Make warnings errors" OFF)
set(WARPLINE_SANITIZE "" CACHE STRING "Sanitizers for the host code, such as address,undefined")

include(cmake/Cuda.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(kernels)
add_subdirectory(lib)
add_subdirectory(app)
if(WARPLINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(scripts/bench)
  add_subdirectory(examples)
endif()

include(cmake/Install.cmake)
