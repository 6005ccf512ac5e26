#include "ops/tensor/host_exp.h"

#include <algorithm>
#include <array>

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/tensor/host_exp.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>
// This needs highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

template <typename Real>
void exponentiate_all(std::span<Real> values) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<Real> tag;
  const auto exponentiate_vector = [&](Real* place) HWY_ATTR {
    const auto x = hn::LoadU(tag, place);
    // Every lower power is 0 too, and the bound keeps the conversion to an integer in range.
    const auto bounded = hn::IfThenElse(hn::IsNaN(x), hn::Zero(tag), hn::Max(x, hn::Set(tag, -800)));
    hn::StoreU(hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(tag, bounded)), tag, place);
  };
  for (; values.size() >= hn::Lanes(tag); values = values.subspan(hn::Lanes(tag)))
    exponentiate_vector(values.data());
  std::array<Real, hn::MaxLanes(tag)> rest{};
  std::ranges::copy(values, rest.begin());
  exponentiate_vector(rest.data());
  std::copy_n(rest.begin(), values.size(), values.begin());
}

void exponentiate_floats(std::span<float> values) {
  exponentiate_all(values);
}

void exponentiate_doubles(std::span<double> values) {
  exponentiate_all(values);
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(exponentiate_floats);
HWY_EXPORT(exponentiate_doubles);

void exponentiate(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(exponentiate_floats)(values);
}

void exponentiate(std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(exponentiate_doubles)(values);
}

}  // namespace warpline
#endif
