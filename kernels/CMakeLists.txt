if(WARPLINE_HAS_CUDA)
  warpline_library(kernels
    SOURCES convert.cu gather.cu resample_fused.cu resample_pass.cu
    USES CUDA::cudart_static)
endif()
