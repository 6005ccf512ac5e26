add_executable(warpline_fit_bench fit_bench.cpp)
target_link_libraries(warpline_fit_bench PRIVATE warpline_app warpline_flags)

if(WARPLINE_HAS_CUDA)
  add_executable(warpline_kernel_bench kernel_bench.cpp)
  target_link_libraries(warpline_kernel_bench PRIVATE warpline_app warpline_flags)
endif()
