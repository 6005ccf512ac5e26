#pragma once

#include <type_traits>

#include "kernels/dct.h"

namespace warpline::kernels {

/// Calls `visit` with a pointer to the source's elements.
template <typename Real, typename Visitor>
__device__ __forceinline__ void visit_source(const DctData& data, Visitor&& visit) {
  __builtin_assume(__isGlobal(data.source));
  data.reads_bytes ? visit(static_cast<const std::uint8_t*>(data.source))
                   : visit(static_cast<const Real*>(data.source));
}

/// Calls `visit` with a pointer to the destination's elements, and a function that makes a result into one:
/// first for bytes, then for either kind.
template <typename Real, typename Visitor>
__device__ __forceinline__ void visit_byte_destination(const DctData& data, Visitor&& visit) {
  math::LevelTallyOf<unsigned> tally;
  visit(static_cast<std::uint8_t*>(data.destination), [&](Real level) {
    tally.add(level, Real{255});
    return static_cast<std::uint8_t>(rint(fmin(fmax(level, Real{0}), Real{255})));
  });
  const auto add = [](std::uint64_t& total, unsigned count) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&total), count);
  };
  if (tally.clamped != 0) add(data.tally->clamped, tally.clamped);
  if (tally.above_zero != 0 && data.tally->above_zero == 0) add(data.tally->above_zero, 1);
  if (tally.from_two != 0 && data.tally->from_two == 0) add(data.tally->from_two, 1);
}

template <typename Real, typename Visitor>
__device__ __forceinline__ void visit_destination(const DctData& data, Visitor&& visit) {
  __builtin_assume(__isGlobal(data.destination));
  if (data.tally != nullptr) return visit_byte_destination<Real>(data, visit);
  visit(static_cast<Real*>(data.destination), [](Real value) { return value; });
}

}  // namespace warpline::kernels
