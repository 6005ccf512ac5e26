#include "kernels/tensor/line_tile.cuh"
#include "kernels/tensor/softmax.h"
#include "kernels/tensor/softmax_kernel.h"

namespace warpline::kernels {
namespace {

template <typename Real>
struct alignas(2 * sizeof(Real)) Measure {
  Real greatest;
  Real sum;
};

template <typename Real>
__global__ void __launch_bounds__(kBlockThreads, 16 / sizeof(Real)) softmax(Grid<SoftmaxJob> grid) {
  using Part = SoftmaxJob::Part;
  __shared__ Real stage[LineTile::kPlaces];
  const SoftmaxJob& job = job_of_block(grid);
  const LineTile tile(job.tiles, blockIdx.x - job.first_block);
  const Part part = job.part;
  math::visit_real_type(job.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    if constexpr (std::is_same_v<math::FloatFor<T>, Real>)
      tile.load(static_cast<const T*>(job.source), stage, [](T value) { return static_cast<Real>(value); });
  });

  const int member = tile.member();
  const int team = tile.team_size();
  tile.for_each_line([&](const LineTile::Line& line) {
    const auto measures = [&] {
      return static_cast<Measure<Real>*>(job.measures) +
             (line.outer * job.tiles.reduction.inners + line.inner) * job.tiles.segments;
    };
    Measure<Real> measure{-static_cast<Real>(INFINITY), 0};
    if (part == Part::divide) {
      if (line.rows > 0) measure = *measures();
    } else {
#pragma unroll 4
      for (int row = member; row < line.rows; row += team)
        measure.greatest = fmax(measure.greatest, stage[line.place(row)]);
      measure.greatest = tile.combine(measure.greatest, [](Real a, Real b) { return fmax(a, b); });
    }
    const Real shift = math::softmax_shift(measure.greatest);
    Real sum = 0;
#pragma unroll 4
    for (int row = member; row < line.rows; row += team) {
      Real& value = stage[line.place(row)];
      sum += value = std::exp(value - shift);
    }
    if (part != Part::divide) measure.sum = tile.combine(sum, [](Real a, Real b) { return a + b; });
    if (part == Part::measure) {
      if (member == 0 && line.rows > 0) measures()[tile.segment()] = measure;
      return;
    }
    const Real scale = 1 / measure.sum;
#pragma unroll 4
    for (int row = member; row < line.rows; row += team) stage[line.place(row)] *= scale;
  });
  if (part != Part::measure) tile.store(stage, static_cast<Real*>(job.destination));
}

template <typename Real>
__global__ void __launch_bounds__(kBlockThreads) merge_measures(Grid<SoftmaxMergeJob> grid) {
  __shared__ double of_warps[kBlockThreads / 32];
  const SoftmaxMergeJob job = job_of_block(grid);
  const int team = kBlockThreads / job.lines_per_block();
  const int member = threadIdx.x % team;
  const std::int64_t line =
      std::int64_t{blockIdx.x - job.first_block} * job.lines_per_block() + threadIdx.x / team;
  if (line >= job.lines) return;
  Measure<Real>* measures = static_cast<Measure<Real>*>(job.measures) + line * job.segments;
  const auto combine = [&](double value, auto merge) {
    for (int distance = 16; distance > 0; distance /= 2) value = merge(value, exchanged(value, distance));
    if (team == 32) return value;
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    value = of_warps[0];
    for (int warp = 1; warp < kBlockThreads / 32; ++warp) value = merge(value, of_warps[warp]);
    __syncthreads();
    return value;
  };

  Real greatest = -static_cast<Real>(INFINITY);
#pragma unroll 8
  for (int i = member; i < job.segments; i += team) greatest = fmax(greatest, measures[i].greatest);
  greatest = static_cast<Real>(combine(greatest, [](double a, double b) { return fmax(a, b); }));
  double sum = 0;
#pragma unroll 8
  for (int i = member; i < job.segments; i += team)
    sum += measures[i].sum * std::exp(measures[i].greatest - math::softmax_shift(greatest));
  sum = combine(sum, [](double a, double b) { return a + b; });
  if (member == 0) measures[0] = {greatest, static_cast<Real>(sum)};
}

template <typename T>
__global__ void __launch_bounds__(kBlockThreads) sigmoid(Grid<SigmoidJob> grid) {
  using Real = math::FloatFor<T>;
  const SigmoidJob job = job_of_block(grid);
  const std::int64_t first =
      std::int64_t{blockIdx.x - job.first_block} * SigmoidJob::kElementsPerBlock + threadIdx.x;
  const auto left =
      static_cast<int>(math::lesser<std::int64_t>(job.count - first, SigmoidJob::kElementsPerBlock));
  const T* source = static_cast<const T*>(job.source) + first;
  T values[SigmoidJob::kElementsPerThread] = {};
#pragma unroll
  for (int i = 0; i < SigmoidJob::kElementsPerThread; ++i) {
    if (i * kBlockThreads < left) values[i] = source[i * kBlockThreads];
  }
#pragma unroll
  for (int i = 0; i < SigmoidJob::kElementsPerThread; ++i) {
    const auto x = static_cast<Real>(values[i]);
    if (i * kBlockThreads < left)
      static_cast<Real*>(job.destination)[first + i * kBlockThreads] =
          math::logistic(x, std::exp(-std::abs(x)));
  }
}

}  // namespace

cudaError_t launch(const Grid<SoftmaxJob>& grid, const SoftmaxJob& like, cudaStream_t stream) {
  (like.kind() ? softmax<double> : softmax<float>)<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<SoftmaxMergeJob>& grid, const SoftmaxMergeJob& like, cudaStream_t stream) {
  (like.is_f64 ? merge_measures<double>
               : merge_measures<float>)<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<SigmoidJob>& grid, const SigmoidJob& like, cudaStream_t stream) {
  math::visit_real_type(like.type, [&](auto type) {
    sigmoid<typename decltype(type)::Type><<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
