# Compiler options for the operations' vector code. A file with options of its own is compiled alone.

# The filters keep vectors in arrays, which scalable vectors do not allow; such CPUs use NEON.
set(unused_vectors "HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
if(WARPLINE_CUDA STREQUAL "NATIVE")
  # A build for this machine needs only the widest vectors that its CPU has, beside the scalar code.
  file(STRINGS /proc/cpuinfo cpu_flags REGEX "^flags" LIMIT_COUNT 1)
  if(cpu_flags MATCHES " avx512dq " AND cpu_flags MATCHES " avx512bw avx512vl")
    string(APPEND unused_vectors "|HWY_SSSE3|HWY_SSE4|HWY_AVX2")
  elseif(cpu_flags MATCHES " avx2 ")
    string(APPEND unused_vectors "|HWY_SSSE3|HWY_SSE4|HWY_AVX3")
  endif()
endif()
target_compile_definitions(warpline_ops PRIVATE "HWY_DISABLED_TARGETS=(${unused_vectors})")

# Highway includes these files once for each instruction set.
set_source_files_properties(ops/audit/host_survey.cpp ops/audit/near_hashes.cpp ops/resize/row_filters.cpp
  ops/tensor/host_exp.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# These need not give the same bits on both devices, so they may fuse. Their vector functions are all
# inlined, so GCC's note on how vectors are passed does not apply.
set(aligning ops/align/host_align.cpp ops/align/host_sift.cpp ops/align/host_workbench.cpp)
set(on_vectors ${aligning} ops/dct/host_lines.cpp ops/homography/host_fit.cpp ops/warp/host_sampler.cpp)
set_source_files_properties(${on_vectors} PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-Wno-psabi")
if(WARPLINE_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL Debug)
  # Inlined, instrumented and built for every instruction set, these take over ten minutes to compile.
  set_source_files_properties(${on_vectors} PROPERTIES
    COMPILE_DEFINITIONS "HWY_COMPILE_ONLY_STATIC;WARPLINE_NO_FLATTEN")
endif()
if(WARPLINE_SANITIZE)
  # With this CPU's own vectors, a sanitizer has fewer accesses to check.
  set(native "-march=native -Wno-pragma-clang-attribute")
  set_source_files_properties(${on_vectors} PROPERTIES COMPILE_FLAGS "${native}")
  # These are small enough to inline, and the tests of aligning then run nearly three times as fast.
  set_source_files_properties(${aligning} PROPERTIES COMPILE_DEFINITIONS HWY_COMPILE_ONLY_STATIC COMPILE_FLAGS "${native} -O2")
endif()

# Loops with roots and choices vectorise only if they need not set errno or keep the exception flags.
set_source_files_properties(ops/align/host_sift.cpp ops/align/host_workbench.cpp ops/polar/host_field.cpp
  ops/tensor/argmax.cpp ops/tensor/softmax.cpp
  ops/warp/host_sampler.cpp ops/warp/warp.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-fno-math-errno;-fno-trapping-math;-Wno-psabi")
