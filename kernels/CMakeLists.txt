if(WARPLINE_HAS_CUDA)
  warpline_find_sources(sources *.cu)
  warpline_library(kernels SOURCES ${sources} USES CUDA::cudart_static)
  # These must give the host's bits, so no multiply is fused with an add.
  warpline_find_sources(exact convert/*.cu gather/*.cu resize/*.cu tensor/nms_kernel.cu)
  set_source_files_properties(${exact} PROPERTIES COMPILE_OPTIONS --fmad=false)
endif()
