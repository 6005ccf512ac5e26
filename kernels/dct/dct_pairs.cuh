#pragma once

#include "kernels/common/kept.h"
#include "kernels/dct/dct_data.cuh"
#include "kernels/dct/line_peak.h"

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

/// Holds the peaks of a pair's lines, in shared memory. Most pairs need no scaling, so they are first read as
/// they are, while each thread adds up the magnitudes that it meets. The peaks stay 0 unless one of the
/// block's threads finds its two sums far apart.
template <typename Real>
struct PairPeaks {
  using Peak = math::LinePeak<Real>;
  using Point = math::Complex<Real>;

  Peak first;
  Peak second;

  /// The sums are rounded down, so that those of finite values never overflow.
  __device__ static void add(Point& sums, Point value) {
    if constexpr (sizeof(Real) == 4) {
      sums = {__fadd_rz(sums.re, fabs(value.re)), __fadd_rz(sums.im, fabs(value.im))};
    } else {
      sums = {__dadd_rz(sums.re, fabs(value.re)), __dadd_rz(sums.im, fabs(value.im))};
    }
  }

  /// Is a barrier for the block. Returns whether any of its pairs may have to be read again, with scaling.
  __device__ bool settle(Point sums) {
    const PairPeaks own{Peak::of(sums.re), Peak::of(sums.im)};
    if (!__syncthreads_or(own.need_scaling())) return false;
    atomicMax(&first.bits, own.first.bits);
    atomicMax(&second.bits, own.second.bits);
    __syncthreads();
    return true;
  }

  __device__ bool need_scaling() const { return !first.is_near(second); }

  /// Returns a function that scales a point on its way in.
  __device__ auto way_in() const {
    return [factors = Point{first.factor_in(), second.factor_in()}](Point value) {
      return Point{factors.re == 0 ? 0 : value.re * factors.re, factors.im == 0 ? 0 : value.im * factors.im};
    };
  }

  /// Returns a function that undoes any scaling.
  __device__ auto way_out() const {
    Point factors{1, 1};
    if (__builtin_expect(need_scaling(), false)) factors = {first.factor_out(), second.factor_out()};
    return [factors](Point value) { return math::scaled_out(value, factors); };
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
