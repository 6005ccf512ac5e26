warpline_library(ops
  SOURCES
    align/align_action.cpp
    align/align_step.cpp
    align/aligned_warp.cpp
    align/host_align.cpp
    align/host_sift.cpp
    align/match_preview.cpp
    convert/convert.cpp
    convert/fill.cpp
    convert/level_check.cpp
    convert/nodata.cpp
    dct/dct_action.cpp
    dct/dct_step.cpp
    dct/host_lines.cpp
    dct/line_transform.cpp
    fft/fft_tables.cpp
    fft/host_fft.cpp
    gather/gather.cpp
    homography/fit_action.cpp
    homography/fit_report.cpp
    homography/fit_step.cpp
    homography/host_fit.cpp
    homography/perspective_step.cpp
    jpeg/jpeg_jobs.cpp
    polar/field_action.cpp
    polar/field_preview.cpp
    polar/gradient_action.cpp
    polar/host_field.cpp
    polar/host_spectrum.cpp
    polar/polar_step.cpp
    polar/spectrum_action.cpp
    polar/unwrap_step.cpp
    preview/preview.cpp
    resize/geometry.cpp
    resize/options.cpp
    resize/resample.cpp
    resize/resize_step.cpp
    resize/row_filters.cpp
    resize/weights.cpp
    tensor/argmax.cpp
    tensor/boxes.cpp
    tensor/multiply.cpp
    tensor/pick.cpp
    tensor/runs_action.cpp
    tensor/slice.cpp
    tensor/tensor_step.cpp
    tensor/tile_tables.cpp
    tensor/transpose.cpp
    warp/plain_warp.cpp
    warp/warp.cpp
  USES warpline_core PkgConfig::highway)

# The filters keep vectors in arrays, which scalable vectors do not allow; such CPUs use NEON.
target_compile_definitions(warpline_ops PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

# These need not give the same bits on both devices, so they may fuse. Their vector functions are all
# inlined, so GCC's note on how vectors are passed does not apply.
set(on_vectors align/host_align.cpp align/host_sift.cpp dct/host_lines.cpp fft/host_fft.cpp
  homography/host_fit.cpp polar/host_spectrum.cpp)
set_source_files_properties(${on_vectors} PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-Wno-psabi")
if(WARPLINE_SANITIZE)
  # Inlined, instrumented and built for every instruction set, these take over ten minutes to compile.
  set_source_files_properties(${on_vectors} PROPERTIES
    COMPILE_DEFINITIONS "HWY_COMPILE_ONLY_STATIC;WARPLINE_NO_FLATTEN")
endif()

# Loops with roots and choices vectorise only if they need not set errno or keep the exception flags.
set_source_files_properties(align/host_sift.cpp polar/host_field.cpp tensor/argmax.cpp warp/warp.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=fast;-fno-math-errno;-fno-trapping-math;-Wno-psabi")
