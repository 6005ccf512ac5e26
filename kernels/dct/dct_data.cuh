#pragma once

#include <type_traits>

#include "kernels/dct/dct_kernel.h"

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
  math::RoundingStatsOf<unsigned> stats;
  visit(static_cast<std::uint8_t*>(data.destination),
        [&](Real level) { return static_cast<std::uint8_t>(stats.add(level, Real{255})); });
  const auto shared = [](std::uint64_t& total) { return reinterpret_cast<unsigned long long*>(&total); };
  if (stats.excess != 0) atomicAdd(shared(data.stats->excess), stats.excess);
  if (stats.peak > data.stats->peak) atomicMax(shared(data.stats->peak), stats.peak);
  if (stats.error > data.stats->error) atomicMax(shared(data.stats->error), stats.error);
}

template <typename Real, typename Visitor>
__device__ __forceinline__ void visit_destination(const DctData& data, Visitor&& visit) {
  __builtin_assume(__isGlobal(data.destination));
  if (data.stats != nullptr) return visit_byte_destination<Real>(data, visit);
  visit(static_cast<Real*>(data.destination), [](Real value) { return value; });
}

}  // namespace warpline::kernels
