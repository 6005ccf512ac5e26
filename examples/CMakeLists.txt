# A project of its own: copy this folder anywhere, and build it against an installed warpline.
cmake_minimum_required(VERSION 3.25)
project(warpline_examples LANGUAGES CXX)

if(NOT TARGET warpline::warpline)
  find_package(warpline 0.2 REQUIRED)
endif()

foreach(name on_host thumbnails)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE warpline::warpline)
endforeach()

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_executable(example_on_gpu on_gpu.cpp)
  target_link_libraries(example_on_gpu PRIVATE warpline::warpline CUDA::cudart_static)
endif()
