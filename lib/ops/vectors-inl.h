// SIMD vectors for the arithmetic in kernels/, in files that Highway compiles once for each instruction
// set. The guard is Highway's, which lets each such pass in.
#if defined(WARPLINE_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPLINE_VECTORS_INL_H
#undef WARPLINE_VECTORS_INL_H
#else
#define WARPLINE_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

// The shared arithmetic gets a file's instruction set only by being inlined.
#ifdef WARPLINE_NO_FLATTEN
#define WARPLINE_FLATTEN
#else
#define WARPLINE_FLATTEN HWY_FLATTEN
#endif

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

/// The vectors are the compiler's own, since the shared arithmetic needs their operators.
template <typename Real, int kLanes>
struct VectorOf {
  typedef Real Type __attribute__((vector_size(kLanes * sizeof(Real))));
};

template <typename Real>
struct VectorOf<Real, 1> {
  using Type = Real;
};

template <typename Real>
inline constexpr int kVectorLanes = std::clamp<int>(HWY_MAX_BYTES, 16, 64) / sizeof(Real);

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
