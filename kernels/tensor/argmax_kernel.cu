#include "kernels/tensor/argmax_kernel.h"

namespace warpline::kernels {
namespace {

template <typename T>
struct Best {
  T value;
  int index;

  /// Candidates must come in the order of their indices.
  __device__ void offer(T later, int later_index) {
    if (math::beats(later, value)) *this = {later, later_index};
  }

  __device__ void merge(const Best& other) {
    if (other.index < index ? !math::beats(value, other.value) : math::beats(other.value, value))
      *this = other;
  }
};

/// Spreads lines whose length is a power of two over the banks.
__device__ int staged_at(int byte) {
  return byte ^ (byte >> 3 & 0x70);
}

template <typename T>
__global__ void __launch_bounds__(kBlockThreads) staged_argmax(Grid<StagedArgmaxJob> grid) {
  constexpr int kBytes = StagedArgmaxJob::kStageBytes;
  constexpr int kChunks = kBytes / 16 / kBlockThreads;
  __shared__ alignas(16) std::uint8_t stage[kBytes];
  const StagedArgmaxJob& job = job_of_block(grid);
  const auto length = static_cast<int>(job.arrays.reduction.length);
  const auto inners = static_cast<int>(job.arrays.reduction.inners);
  const int row_bytes = inners * sizeof(T);
  const std::int64_t first_slab = std::int64_t{blockIdx.x - job.first_block} * job.slabs_per_block;
  const auto slabs = static_cast<int>(
      math::lesser<std::int64_t>(job.slabs_per_block, job.arrays.reduction.outers - first_slab));
  const std::int64_t start = first_slab * length * row_bytes;
  const auto skip = static_cast<int>(start % 16);
  const int last_chunk = (skip + slabs * length * row_bytes - 1) / 16;

  const uint4* source = static_cast<const uint4*>(job.arrays.source) + start / 16;
  uint4 chunks[kChunks];
#pragma unroll
  for (int i = 0; i < kChunks; ++i)
    chunks[i] = __ldg(source + min(threadIdx.x + i * kBlockThreads, last_chunk));
#pragma unroll
  for (int i = 0; i < kChunks; ++i)
    *reinterpret_cast<uint4*>(stage + staged_at(16 * (threadIdx.x + i * kBlockThreads))) = chunks[i];
  std::int64_t* indices = job.arrays.indices + first_slab * inners;
  T* maxima = static_cast<T*>(job.arrays.maxima);
  const int team = job.team;
  __syncthreads();

  const int member = threadIdx.x & (team - 1);
  const int teams = kBlockThreads / team;
  const int own_team = threadIdx.x / team;
  const int lines = slabs * inners;
  // All the threads of a warp go round together, for the shuffles.
  for (int base = 0; base + (threadIdx.x & ~31) / team < lines; base += teams) {
    const int line = min(base + own_team, lines - 1);
    const int top = skip + (inners == 1 ? line : line / inners) * (length - 1) * row_bytes + line * sizeof(T);
    const auto at = [&](int row) {
      return *reinterpret_cast<const T*>(stage + staged_at(top + row * row_bytes));
    };
    Best<T> best{at(member), member};
#pragma unroll 4
    for (int row = member + team; row < length; row += team) best.offer(at(row), row);
    for (int distance = 1; distance < team; distance *= 2) {
      const int other = __shfl_xor_sync(~0U, best.index, distance);
      best.merge({at(other), other});
    }
    if (member != 0 || base + own_team >= lines) continue;
    indices[line] = best.index;
    if (maxima != nullptr) maxima[first_slab * inners + line] = best.value;
  }
}

/// Where a slab is narrower than the block, its threads cover several rows, and then compare their findings.
template <typename T, int kColumns>
__global__ void __launch_bounds__(kBlockThreads) strided_argmax(Grid<StridedArgmaxJob> grid) {
  constexpr int kRowsAtOnce = 8 / kColumns;
  const StridedArgmaxJob& job = job_of_block(grid);
  const std::int64_t inners = job.arrays.reduction.inners;
  const auto strips = static_cast<unsigned>(job.strips());
  const unsigned block = blockIdx.x - job.first_block;
  const unsigned part = block / strips;
  const std::int64_t first_row = part % job.segments * job.segment_length;
  const auto rows =
      static_cast<int>(math::lesser(job.segment_length, job.arrays.reduction.length - first_row));
  const int width =
      kColumns > 1 ? kBlockThreads : static_cast<int>(math::lesser<std::int64_t>(inners, kBlockThreads));
  const int depth = kBlockThreads / width;
  const int layer = threadIdx.x / width;
  const std::int64_t first_column =
      std::int64_t{block % strips} * kColumns * kBlockThreads + threadIdx.x % width;
  const std::int64_t top = (part / job.segments * job.arrays.reduction.length + first_row) * inners;

  const T* columns[kColumns];
  Best<T> best[kColumns];
#pragma unroll
  for (int c = 0; c < kColumns; ++c) {
    columns[c] = static_cast<const T*>(job.arrays.source) + top +
                 math::lesser(first_column + c * kBlockThreads, inners - 1);
    __builtin_assume(__isGlobal(columns[c]));
    best[c] = {*columns[c], 0};
  }
  int row = layer >= depth ? rows : layer == 0 ? depth : layer;
  const std::int64_t jump = depth * inners;
  for (; row + (kRowsAtOnce - 1) * depth < rows; row += kRowsAtOnce * depth) {
    T values[kRowsAtOnce][kColumns];
#pragma unroll
    for (int i = 0; i < kRowsAtOnce * kColumns; ++i)
      values[i / kColumns][i % kColumns] = columns[i % kColumns][row * inners + i / kColumns * jump];
#pragma unroll
    for (int i = 0; i < kRowsAtOnce * kColumns; ++i)
      best[i % kColumns].offer(values[i / kColumns][i % kColumns], row + i / kColumns * depth);
  }
#pragma unroll 4
  for (; row < rows; row += depth) {
#pragma unroll
    for (int c = 0; c < kColumns; ++c) best[c].offer(columns[c][row * inners], row);
  }

  if constexpr (kColumns == 1) {
    __shared__ Best<T> found[kBlockThreads];
    for (int layers = depth; layers > 1;) {
      const int kept = (layers + 1) / 2;
      if (layer >= kept && layer < layers) found[threadIdx.x] = best[0];
      __syncthreads();
      if (layer + kept < layers) best[0].merge(found[threadIdx.x + kept * width]);
      layers = kept;
    }
  }
  const std::int64_t* earlier = job.earlier_indices;
  std::int64_t* indices = job.arrays.indices;
  T* maxima = static_cast<T*>(job.arrays.maxima);
#pragma unroll
  for (int c = 0; c < kColumns; ++c) {
    const std::int64_t column = first_column + c * kBlockThreads;
    if (layer != 0 || column >= inners) break;
    indices[part * inners + column] =
        earlier != nullptr ? earlier[top + best[c].index * inners + column] : first_row + best[c].index;
    if (maxima != nullptr) maxima[part * inners + column] = best[c].value;
  }
}

}  // namespace

cudaError_t launch(const Grid<StagedArgmaxJob>& grid, const StagedArgmaxJob& like, cudaStream_t stream) {
  math::visit_element_type(like.kind(), [&](auto type) {
    staged_argmax<typename decltype(type)::Type><<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

cudaError_t launch(const Grid<StridedArgmaxJob>& grid, const StridedArgmaxJob& like, cudaStream_t stream) {
  math::visit_element_type(like.arrays.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    const auto kernel =
        like.is_wide() ? strided_argmax<T, StridedArgmaxJob::kWideColumns> : strided_argmax<T, 1>;
    kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
