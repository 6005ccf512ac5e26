// The FFT on this CPU's vectors, for files that Highway compiles once for each instruction set. The guard
// is Highway's, which lets each such pass in.
#if defined(WARPLINE_HOST_FFT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPLINE_HOST_FFT_INL_H
#undef WARPLINE_HOST_FFT_INL_H
#else
#define WARPLINE_HOST_FFT_INL_H
#endif

#include <cstring>

#include "core/buffer.h"
#include "kernels/fft/fft.h"
#include "ops/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

/// A transform with a line in each lane; `kLanes` is 1 or `kVectorLanes`.
template <typename Real, int kLanes>
struct HostFft {
  using V = typename VectorOf<Real, kLanes>::Type;
  using Point = math::Complex<V>;
  using Run = math::FftRun<Real, V, math::SoloTeam>;

  /// `Run::run`, which is compiled in one place because it is large.
  static void run(const math::Fft<Real>& fft, Point* slots);

  /// Aligned points, kept by `owner`. They are zeroed, since padding is computed on and must not hold
  /// denormals.
  static Point* allocate(std::size_t count, Allocator& memory, Buffer& owner) {
    owner = memory.allocate((count + 1) * sizeof(Point));
    std::memset(owner.data(), 0, owner.size());
    return reinterpret_cast<Point*>(owner.data() +
                                    -reinterpret_cast<std::uintptr_t>(owner.data()) % sizeof(Point));
  }
};

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
