warpline_library(ops
  SOURCES
    convert/convert.cpp
    convert/level_check.cpp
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
