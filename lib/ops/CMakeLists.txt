warpline_library(ops
  SOURCES
    convert/convert.cpp
    convert/level_check.cpp
    dct/dct_action.cpp
    dct/dct_step.cpp
    dct/host_lines.cpp
    dct/line_transform.cpp
    fft/fft_tables.cpp
    gather/gather.cpp
    resize/geometry.cpp
    resize/options.cpp
    resize/resample.cpp
    resize/resize_step.cpp
    resize/row_filters.cpp
    resize/weights.cpp
  USES warpline_core PkgConfig::highway)

# The filters keep vectors in arrays, which scalable vectors do not allow; such CPUs use NEON.
target_compile_definitions(warpline_ops PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

# Transforms need not give the same bits on both devices, so they may fuse. Their vector functions are all
# inlined, so GCC's note on how vectors are passed does not apply.
set_source_files_properties(dct/host_lines.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-Wno-psabi")
if(WARPLINE_SANITIZE)
  # Inlined, instrumented and built for every instruction set, this file takes over ten minutes to compile.
  set_source_files_properties(dct/host_lines.cpp PROPERTIES
    COMPILE_DEFINITIONS "HWY_COMPILE_ONLY_STATIC;WARPLINE_NO_FLATTEN")
endif()
