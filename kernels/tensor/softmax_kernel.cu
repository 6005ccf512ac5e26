#include "kernels/tensor/softmax.h"
#include "kernels/tensor/softmax_kernel.h"
#include "kernels/tensor/tiles.cuh"

namespace warpline::kernels {
namespace {

template <typename Real>
struct alignas(2 * sizeof(Real)) Measure {
  Real greatest;
  Real sum;
};

/// Calls `visit` with the source, as a pointer to its own type.
template <typename Real, typename Visit>
__device__ __forceinline__ void visit_source(const FloatArrays& arrays, Visit visit) {
  if constexpr (std::is_same_v<Real, float>) {
    if (arrays.type == ElementType::f16) return visit(static_cast<const math::Half*>(arrays.source));
  }
  visit(static_cast<const Real*>(arrays.source));
}

template <typename Real>
__global__ void __launch_bounds__(kBlockThreads, 20 / sizeof(Real)) slab_softmax(Grid<SlabSoftmaxJob> grid) {
  __shared__ Real stage[SlabTile::kPlaces];
  const SlabSoftmaxJob& job = job_of_block(grid);
  const SlabTile tile(job.tiles, blockIdx.x - job.first_block);
  visit_source<Real>(job.arrays, [&](const auto* source) {
    tile.load(source, stage, [](auto value) { return static_cast<Real>(value); });
  });

  const LineTeam team = tile.team();
  const int member = team.member();
  tile.for_each_line([&](const SlabTile::Line& line) {
    Real greatest = -static_cast<Real>(INFINITY);
#pragma unroll 2
    for (int row = member; row < line.rows; row += team.size)
      greatest = fmax(greatest, stage[line.place(row)]);
    const Real shift = math::softmax_shift(team.combine(greatest, [](Real a, Real b) { return fmax(a, b); }));
    Real sum = 0;
#pragma unroll 2
    for (int row = member; row < line.rows; row += team.size) {
      Real& value = stage[line.place(row)];
      sum += value = std::exp(value - shift);
    }
    const Real scale = 1 / team.combine(sum, [](Real a, Real b) { return a + b; });
#pragma unroll 2
    for (int row = member; row < line.rows; row += team.size) stage[line.place(row)] *= scale;
  });
  tile.store(stage, static_cast<Real*>(job.arrays.destination));
}

template <typename Real, bool kAreShort>
__global__ void __launch_bounds__(kBlockThreads, 16 / sizeof(Real))
    column_softmax(Grid<ColumnSoftmaxJob> grid) {
  using Part = ColumnSoftmaxJob::Part;
  using Tile = ColumnTile<kAreShort>;
  const ColumnSoftmaxJob& job = job_of_block(grid);
  const Tile tile(job.tiles, blockIdx.x - job.first_block);
  const Part part = kAreShort ? Part::whole : job.part;
  Real values[Tile::kLines][Tile::kRows];
#pragma unroll
  for (int i = 0; i < Tile::kLines * Tile::kRows; ++i)
    values[i / Tile::kRows][i % Tile::kRows] = -static_cast<Real>(INFINITY);
  visit_source<Real>(job.arrays, [&](const auto* source) {
#pragma unroll
    for (int line = 0; line < Tile::kLines; ++line)
      tile.for_each_element(source, line, [&](int slot, const auto* element) {
        values[line][slot] = static_cast<Real>(*element);
      });
  });

#pragma unroll
  for (int line = 0; line < Tile::kLines; ++line) {
    Real(&own)[Tile::kRows] = values[line];
    const bool is_there = tile.inner(line) < tile.inners;
    const auto measures = [&] {
      return static_cast<Measure<Real>*>(job.measures) +
             (tile.outer * tile.inners + tile.inner(line)) * job.tiles.segments;
    };
    Measure<Real> measure{own[0], 0};
    if (part != Part::divide) {
      for_each_slot<Tile::kRows>(tile.most_rows,
                                 [&](int slot) { measure.greatest = fmax(measure.greatest, own[slot]); });
      measure.greatest = tile.team.combine(measure.greatest, [](Real a, Real b) { return fmax(a, b); });
    } else if (is_there) {
      measure = *measures();
    }
    const Real shift = math::softmax_shift(measure.greatest);
    Real sum = 0;
    for_each_slot<Tile::kRows>(tile.most_rows,
                               [&](int slot) { sum += own[slot] = std::exp(own[slot] - shift); });
    if (part != Part::divide) measure.sum = tile.team.combine(sum, [](Real a, Real b) { return a + b; });
    if (part == Part::measure) {
      if (is_there && tile.team.member() == 0) measures()[tile.segment] = measure;
      return;
    }
    const Real scale = 1 / measure.sum;
    tile.for_each_element(static_cast<Real*>(job.arrays.destination), line,
                          [&](int slot, Real* element) { *element = own[slot] * scale; });
  }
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
  const T* source = static_cast<const T*>(job.arrays.source) + first;
  T values[SigmoidJob::kElementsPerThread] = {};
#pragma unroll
  for (int i = 0; i < SigmoidJob::kElementsPerThread; ++i) {
    if (i * kBlockThreads < left) values[i] = source[i * kBlockThreads];
  }
#pragma unroll
  for (int i = 0; i < SigmoidJob::kElementsPerThread; ++i) {
    const auto x = static_cast<Real>(values[i]);
    if (i * kBlockThreads < left)
      static_cast<Real*>(job.arrays.destination)[first + i * kBlockThreads] =
          math::logistic(x, std::exp(-std::abs(x)));
  }
}

}  // namespace

cudaError_t launch(const Grid<SlabSoftmaxJob>& grid, const SlabSoftmaxJob& like, cudaStream_t stream) {
  const auto kernel = like.arrays.is_f64() ? slab_softmax<double> : slab_softmax<float>;
  kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<ColumnSoftmaxJob>& grid, const ColumnSoftmaxJob& like, cudaStream_t stream) {
  math::visit_precision(like.arrays.type, [&](auto type) {
    using Real = typename decltype(type)::Type;
    const auto kernel = like.tiles.are_short() ? column_softmax<Real, true> : column_softmax<Real, false>;
    kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

cudaError_t launch(const Grid<SoftmaxMergeJob>& grid, const SoftmaxMergeJob& like, cudaStream_t stream) {
  (like.is_f64 ? merge_measures<double>
               : merge_measures<float>)<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<SigmoidJob>& grid, const SigmoidJob& like, cudaStream_t stream) {
  const auto kernel = like.arrays.is_f64()                   ? sigmoid<double>
                      : like.arrays.type == ElementType::f32 ? sigmoid<float>
                                                             : sigmoid<math::Half>;
  kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
