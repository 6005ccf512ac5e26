#include "kernels/polar/field_kernel.cuh"

namespace warpline::kernels {
namespace {

/// This is kept out of line, so that the usual path does not pay for its registers and its stack.
template <typename Real>
__device__ __noinline__ math::Pair<Real> direction_of_unusual(Real angle, bool in_degrees) {
  return math::direction_of_any(angle, in_degrees);
}

/// A thread loads all its points before it stores any, so the output may lie over the input.
template <typename Real, bool kInverse, bool kFromPairs, bool kToPairs>
__global__ void __launch_bounds__(kBlockThreads) convert_field(Grid<FieldJob> grid) {
  constexpr int kPoints = FieldJob::points_per_thread(sizeof(Real) == 8);
  const FieldJob& job = job_of_block(grid);
  const unsigned block = blockIdx.x - job.first_block;
  const unsigned row = block / static_cast<unsigned>(job.blocks_per_row);
  const std::int64_t start = (block - row * job.blocks_per_row) * (kPoints * kBlockThreads) + threadIdx.x;
  const auto left =
      static_cast<int>(math::lesser<std::int64_t>(job.conversion.width - start, kPoints * kBlockThreads));
  const FieldCursor<const Real, kFromPairs> from(job.conversion.from, row, start);
  const FieldCursor<Real, kToPairs> to(job.conversion.to, row, start);
  const math::AngleScale<Real> scale = job.scales.in(math::Tag<Real>{});
  const bool in_degrees = job.conversion.angles.in_degrees;

  math::Pair<Real> points[kPoints];
#pragma unroll
  for (int i = 0; i < kPoints; ++i) {
    if (i * kBlockThreads < left) points[i] = from.load(i * kBlockThreads);
  }
#pragma unroll
  for (int i = 0; i < kPoints; ++i) {
    if (i * kBlockThreads >= left) break;
    const auto [first, second] = points[i];
    if constexpr (kInverse) {
      const math::Pair<Real> direction = math::is_usual_angle(second)
                                             ? math::direction_of_usual(second, in_degrees)
                                             : direction_of_unusual(second, in_degrees);
      to.store(i * kBlockThreads, {first * direction.first, first * direction.second});
    } else {
      to.store(i * kBlockThreads, math::to_polar(first, second, scale));
    }
  }
}

template <typename Real, bool... kFlags>
auto kernel_for() {
  return convert_field<Real, kFlags...>;
}

template <typename Real, bool... kFlags, typename... Rest>
auto kernel_for(bool flag, Rest... rest) {
  return flag ? kernel_for<Real, kFlags..., true>(rest...) : kernel_for<Real, kFlags..., false>(rest...);
}

}  // namespace

cudaError_t launch(const Grid<FieldJob>& grid, const FieldJob& like, cudaStream_t stream) {
  const auto [type, inverse, from_pairs, to_pairs] = like.kind();
  const auto kernel = type == ElementType::f64 ? kernel_for<double>(inverse, from_pairs, to_pairs)
                                               : kernel_for<float>(inverse, from_pairs, to_pairs);
  kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
