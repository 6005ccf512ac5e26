if(WARPLINE_HAS_CUDA)
  set(exact convert.cu gather.cu resample_fused.cu resample_pass.cu)
  warpline_library(kernels
    SOURCES ${exact} align.cu argmax.cu boxes.cu dct_block.cu dct_fixed.cu dct_general.cu dct_paired.cu field.cu
      fit.cu gradient.cu jpeg.cu multiply.cu plain_warp.cu probe.cu runs.cu sift.cu spectrum.cu transpose.cu warp.cu
    USES CUDA::cudart_static)
  # These must give the host's bits, so no multiply is fused with an add.
  set_source_files_properties(${exact} PROPERTIES COMPILE_OPTIONS --fmad=false)
endif()
