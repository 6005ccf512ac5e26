#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/fft/host_fft.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "ops/fft/host_fft-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

template <typename Real, int kLanes>
HWY_NOINLINE WARPLINE_FLATTEN void run_inlined(const typename HostFft<Real, kLanes>::Run& run) {
  run.run();
}

template <typename Real, int kLanes>
void HostFft<Real, kLanes>::run(const math::Fft<Real>& fft, Point* slots) {
  run_inlined<Real, kLanes>({fft, slots, {}});
}

template struct HostFft<float, 1>;
template struct HostFft<double, 1>;
template struct HostFft<float, kVectorLanes<float>>;
template struct HostFft<double, kVectorLanes<double>>;

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
