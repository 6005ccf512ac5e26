if(WARPLINE_HAS_CUDA)
  warpline_library(gpu
    SOURCES
      align.cpp
      caller_stream.cpp
      context.cpp
      convert.cpp
      cuda_device.cpp
      cuda_lane.cpp
      cufft_plans.cpp
      dct.cpp
      fit.cpp
      gather.cpp
      jpeg.cpp
      launchers.cpp
      polar.cpp
      program_batch.cpp
      resample.cpp
      runtime.cpp
      spectrum.cpp
      stream.cpp
      tensor.cpp
      warp.cpp
    USES warpline_ops warpline_kernels ${CMAKE_DL_LIBS})
else()
  warpline_library(gpu SOURCES no_cuda.cpp USES warpline_core)
endif()
