#include "kernels/common/element.h"
#include "kernels/polar/field_kernel.cuh"
#include "kernels/polar/spectrum_kernel.h"

namespace warpline::kernels {
namespace {

using math::Complex;
using math::Reflections;

/// Calls `store(values, indices)` for each of this thread's samples, once it has asked for all their values.
template <typename T, typename Store>
__device__ __forceinline__ void for_each_quadruple(const SpectrumJob& job, Store store) {
  constexpr int kRows = SpectrumJob::kRowsPerBlock;
  const math::SpectrumShape shape = job.shape;
  const unsigned block = blockIdx.x - job.first_block;
  const unsigned sample = block % job.blocks_across() * kBlockThreads + threadIdx.x;
  const int x = sample / shape.channels;
  if (2 * x > shape.width) return;
  const unsigned mirrored = sample + (shape.opposite_column(x) - x) * shape.channels;
  const int top = block / job.blocks_across() % job.blocks_down() * kRows;
  const std::int64_t first_row = std::int64_t{block / job.blocks_across() / job.blocks_down()} * shape.height;
  const auto* __restrict__ source = static_cast<const T*>(job.source);
  __builtin_assume(__isGlobal(source));
  Reflections<std::int64_t> indices[kRows];
  Reflections<T> values[kRows];
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    const int y = min(top + i, shape.height / 2);
    const std::int64_t row = (first_row + y) * shape.row_samples();
    const std::int64_t opposite = (first_row + shape.opposite_row(y)) * shape.row_samples();
    indices[i] = {row + sample, row + mirrored, opposite + sample, opposite + mirrored};
    values[i] = {source[indices[i].own], source[indices[i].across], source[indices[i].down],
                 source[indices[i].opposite]};
  }
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    if (2 * (top + i) <= shape.height) store(values[i], indices[i]);
  }
}

template <typename Real, bool kToPairs>
__global__ void __launch_bounds__(kBlockThreads) unfold_spectrum(Grid<SpectrumJob> grid) {
  const SpectrumJob& job = job_of_block(grid);
  const FieldCursor<Real, kToPairs> to(job.to, 0, 0);
  const math::AngleScale<Real> scale = job.scales.in(math::Tag<Real>{});
  const auto store_both = [&](Complex<Real> entry, std::int64_t index, std::int64_t opposite) {
    to.store(opposite, math::to_polar(entry.re, -entry.im, scale));
    to.store(index, math::to_polar(entry.re, entry.im, scale));
  };
  for_each_quadruple<Real>(job, [&](const Reflections<Real>& v, const Reflections<std::int64_t>& at) {
    store_both(math::fourier_of<Real>({v.across, v.own, v.opposite, v.down}), at.across, at.down);
    store_both(math::fourier_of(v), at.own, at.opposite);
  });
}

template <typename Real>
__global__ void __launch_bounds__(kBlockThreads) fold_spectrum(Grid<SpectrumJob> grid) {
  const SpectrumJob& job = job_of_block(grid);
  auto* to = static_cast<Real*>(job.to.first);
  const auto scale = static_cast<Real>(job.shape.inverse_scale());
  for_each_quadruple<Complex<Real>>(job, [&](const auto& v, const Reflections<std::int64_t>& at) {
    to[at.own] = math::hartley_of(v, scale);
    to[at.across] = math::hartley_of<Real>({v.across, v.own, v.opposite, v.down}, scale);
    to[at.down] = math::hartley_of<Real>({v.down, v.opposite, v.own, v.across}, scale);
    to[at.opposite] = math::hartley_of<Real>({v.opposite, v.down, v.across, v.own}, scale);
  });
}

}  // namespace

cudaError_t launch(const Grid<SpectrumJob>& grid, const SpectrumJob& like, cudaStream_t stream) {
  math::visit_precision(like.precision, [&](auto precision) {
    using Real = typename decltype(precision)::Type;
    const auto kernel = like.inverse                           ? fold_spectrum<Real>
                        : is_in_pairs(like.to, like.precision) ? unfold_spectrum<Real, true>
                                                               : unfold_spectrum<Real, false>;
    kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
