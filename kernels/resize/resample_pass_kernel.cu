#include <cuda_pipeline_primitives.h>

#include "kernels/resize/resample_pass_kernel.h"

// In both passes the lanes of a warp compute the same output position, so that they share its weights.

namespace warpline::kernels {
namespace {

constexpr int kWarps = kBlockThreads / 32;

/// This many blocks of the pass down share a multiprocessor. Turing's holds only 1,024 threads.
#if __CUDA_ARCH__ == 750
constexpr int kDownBlocks = 4;
#else
constexpr int kDownBlocks = 5;
#endif

struct PassTile {
  int column;
  int row;
  std::int64_t picture;

  __device__ explicit PassTile(const PassJob& job) {
    const auto [tile_row, in_row] = job.across.divide(blockIdx.x - job.first_block);
    const auto [number, in_picture] = job.down.divide(tile_row);
    column = in_row;
    row = in_picture;
    picture = number;
  }
};

/// Calls `take(Count<n>{})` for the next n taps until there are none, so that several loads are under way
/// together.
template <typename Take>
__device__ __forceinline__ void for_each_tap(int taps, Take take) {
#pragma unroll 1
  for (; taps >= 3; taps -= 3) take(math::Count<3>{});
#pragma unroll 1
  for (; taps > 0; --taps) take(math::Count<1>{});
}

/// A lane takes a row. The rows pass through shared memory, a stretch at a time, and so do the results.
template <typename T, int kChannels>
__global__ void __launch_bounds__(kBlockThreads, 4) resample_across(Grid<PassJob> grid) {
  using Sum = math::WeightedSum<T>;
  constexpr int kSide = PassJob::kAcrossSide;
  constexpr int kOutputs = kSide / kWarps;
  constexpr int kStretch = 1440 / (kChannels * sizeof(T));
  // The padding puts the rows in different banks.
  __shared__ T staged[kSide][(1440 + (sizeof(T) > 4 ? 8 : 4)) / sizeof(T)];
  const PassJob& job = job_of_block(grid);
  const PassTile tile(job);
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;
  const int left = tile.column * kSide;
  const int top = tile.row * kSide;
  const int columns = min(job.width - left, kSide);
  const int rows = min(job.rows.count - top, kSide);
  const std::int64_t source_pitch = std::int64_t{job.source_width} * kChannels;
  const T* source =
      static_cast<const T*>(job.source) +
      (tile.picture * job.source_rows.count + job.rows.first - job.source_rows.first + top) * source_pitch;
  const math::Window* windows = job.axis.windows + left;
  __builtin_assume(__isGlobal(source) && __isGlobal(windows) && __isGlobal(job.axis.weights));

  Sum sums[kOutputs][kChannels];
  // nvcc 13.0 would initialise the first row alone.
  for (auto& pixel : sums) {
    for (Sum& sum : pixel) sum = {};
  }
  const int end = windows[columns - 1].end();
  for (int first = windows[0].first; first < end; first += kStretch) {
    const int samples = min(end - first, kStretch) * kChannels;
#pragma unroll 1
    for (int row = warp; row < rows; row += kWarps) {
      const T* from = source + row * source_pitch + first * kChannels + lane;
      T* to = &staged[row][lane];
#pragma unroll
      for (int i = 0; i < kStretch * kChannels; i += 32) {
        if (i >= samples - lane) continue;
        if constexpr (sizeof(T) >= 4) {
          __pipeline_memcpy_async(to + i, from + i, sizeof(T));
        } else {
          to[i] = from[i];
        }
      }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kOutputs; ++k) {
      const int x = warp + k * kWarps;
      if (x >= columns || lane >= rows) continue;
      const math::Window window = windows[x];
      const int from = max(window.first, first);
      const int taps = min(window.end(), first + kStretch) - from;
      const auto* weights = job.axis.weights_of<typename Sum::Weight>(left + x) + (from - window.first);
      const T* pixels = &staged[lane][0] + (from - first) * kChannels;
      for_each_tap(taps, [&](auto count) {
        constexpr int kTaps = decltype(count)::kValue;
        typename Sum::Weight own[kTaps];
        T values[kTaps * kChannels];
        for (int tap = 0; tap < kTaps; ++tap) own[tap] = __ldg(weights + tap);
        for (int i = 0; i < kTaps * kChannels; ++i) values[i] = pixels[i];
        for (int i = 0; i < kTaps * kChannels; ++i) sums[k][i % kChannels].add(values[i], own[i / kChannels]);
        weights += kTaps;
        pixels += kTaps * kChannels;
      });
    }
    __syncthreads();
  }

#pragma unroll
  for (int k = 0; k < kOutputs; ++k) {
    for (int c = 0; c < kChannels; ++c)
      staged[lane][(warp + k * kWarps) * kChannels + c] = sums[k][c].result();
  }
  __syncthreads();
  const int pitch = job.width * kChannels;
  T* to = static_cast<T*>(job.destination) + (tile.picture * job.rows.count + top + warp) * pitch +
          left * kChannels + lane;
  __builtin_assume(__isGlobal(to));
#pragma unroll 1
  for (int row = warp; row < rows; row += kWarps, to += std::int64_t{kWarps} * pitch) {
#pragma unroll
    for (int i = 0; i < kSide * kChannels; i += 32) {
      if (i + lane < columns * kChannels) to[i] = staged[row][i + lane];
    }
  }
}

/// A warp takes a row. The block's rows read nearly the same source rows, which L1 then holds.
template <typename T>
__global__ void __launch_bounds__(kBlockThreads, sizeof(T) < 8 ? kDownBlocks : 3)
    resample_down(Grid<PassJob> grid) {
  using Sum = math::WeightedSum<T>;
  constexpr int kSamples = PassJob::kDownSamples / 32;
  const PassJob& job = job_of_block(grid);
  const PassTile tile(job);
  const int y = tile.row * PassJob::kDownRows + threadIdx.x / 32;
  const int pitch = job.width * job.channels;
  const T* source = static_cast<const T*>(job.source) +
                    (tile.picture * job.source_rows.count - job.source_rows.first) * pitch;
  if (y >= job.rows.count) return;
  const int first = tile.column * PassJob::kDownSamples + threadIdx.x % 32;
  const math::Window window = job.axis.windows[y];
  const auto* weights = job.axis.weights_of<typename Sum::Weight>(y);
  const T* top = source + std::int64_t{window.first} * pitch;
  const T* columns[kSamples];
  for (int i = 0; i < kSamples; ++i) columns[i] = top + min(first + 32 * i, pitch - 1);
  Sum sums[kSamples];
  for_each_tap(window.count, [&](auto count) {
    constexpr int kTaps = decltype(count)::kValue;
    typename Sum::Weight own[kTaps];
    T values[kTaps][kSamples];
    for (int tap = 0; tap < kTaps; ++tap) {
      own[tap] = __ldg(weights++);
      for (int i = 0; i < kSamples; columns[i++] += pitch) values[tap][i] = __ldg(columns[i]);
    }
    for (int tap = 0; tap < kTaps; ++tap) {
      for (int i = 0; i < kSamples; ++i) sums[i].add(values[tap][i], own[tap]);
    }
  });
  T* to = static_cast<T*>(job.destination) + (tile.picture * job.rows.count + y) * pitch + first;
#pragma unroll
  for (int i = 0; i < kSamples; ++i) {
    if (first + 32 * i < pitch) to[32 * i] = sums[i].result();
  }
}

}  // namespace

cudaError_t launch(const Grid<PassJob>& grid, const PassJob& like, cudaStream_t stream) {
  math::visit_filtered_type(like.type, [&](auto type) {
    math::visit_channels(like.channels, [&](auto channels) {
      using T = typename decltype(type)::Type;
      const auto kernel = like.is_across ? resample_across<T, decltype(channels)::kValue> : resample_down<T>;
      kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
    });
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
