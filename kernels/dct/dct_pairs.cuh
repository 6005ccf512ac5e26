#pragma once

#include "kernels/dct/dct_data.cuh"

namespace warpline::kernels {

template <typename Real>
using Vector2 = std::conditional_t<sizeof(Real) == 4, float2, double2>;

/// Tells where a pair's lines start. A line with no partner has `partner` 0, and is transformed beside
/// itself.
struct PairPlace {
  std::int64_t start;
  std::int64_t partner;
};

__device__ __forceinline__ PairPlace place_of(const LinePairs& job, unsigned pair) {
  const math::Lines& lines = job.lines;
  const auto inners = static_cast<unsigned>(lines.inners);
  // The rows are counted through all the groups.
  const auto start_of = [&](unsigned row) {
    const auto [outer, segment] = job.segments.divide(row);
    return lines.first + (outer * lines.axis_length + std::int64_t{segment} * lines.length) * inners;
  };
  const auto [down, column] = job.across.divide(pair);
  if (!job.pairs_rows()) return {start_of(down) + 2 * column, 2 * column + 1 < inners ? 1 : 0};
  const auto [group, in_group] = job.down.divide(down);
  const unsigned rows = static_cast<unsigned>(lines.outers) * job.segments.value;
  const unsigned row = group * rows + 2 * in_group;
  const std::int64_t start = start_of(row);
  return {start + column, 2 * in_group + 1 < rows ? start_of(row + 1) - start : 0};
}

/// One line's NaN or infinity must not reach its partner: it goes in as 0, and is noted in a taint, in shared
/// memory, that is added to the line's results.
template <typename Real>
struct FiniteFilter {
  math::Complex<Real> seen{};

  __device__ math::Complex<Real> operator()(math::Complex<Real> value) {
    seen = {fma(value.re, Real{0}, seen.re), fma(value.im, Real{0}, seen.im)};
    return {isfinite(value.re) ? value.re : 0, isfinite(value.im) ? value.im : 0};
  }

  __device__ void note_in(math::Complex<Real>& taint) const {
    if (seen.re != 0) atomicAdd(&taint.re, seen.re);
    if (seen.im != 0) atomicAdd(&taint.im, seen.im);
  }
};

template <typename Job>
cudaError_t launch_pairs(void (*kernel)(Grid<Job>), const Grid<Job>& grid, const PairedShape& shape,
                         cudaStream_t stream) {
  // The attribute is always set to the device's limit, since other streams launch this kernel at the same
  // time.
  const cudaError_t status =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shape.shared_limit);
  if (status != cudaSuccess) return status;
  kernel<<<grid.blocks, shape.threads, shape.shared_bytes, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
