#include <cuda_pipeline_primitives.h>

#include <climits>

#include "kernels/common/kept.h"
#include "kernels/resize/resample_pass_kernel.h"

// In both passes the lanes of a warp compute the same two neighbouring output positions, so that they share
// the weights.

namespace warpline::kernels {
namespace {

using math::kept;
using math::kept_shared;

constexpr int kWarps = kBlockThreads / 32;

/// Holds `kSamples` sums for each of two neighbouring outputs. Where their windows overlap, a sample is read
/// and converted once for both: converting floats to f64 takes longer than their arithmetic. `kMayBeShared`
/// tells whether the weights may lie in shared memory.
template <typename T, int kSamples, bool kMayBeShared>
struct NeighbourSums {
  using Sum = math::WeightedSum<T>;
  using Weight = typename Sum::Weight;

  Sum sums[2][kSamples];

  // nvcc 13.0 would initialise the first row alone.
  __device__ NeighbourSums() {
    for (auto& row : sums) {
      for (Sum& sum : row) sum = {};
    }
  }

  /// Adds the taps that `output` and the next have in `range`. An output beyond the axis has none. The
  /// range's first position is at `origin`, `advance(pointer, n)` leads n positions on, and `read(pointer,
  /// i)` gives the ith sample there.
  template <typename Advance, typename Read>
  __device__ __forceinline__ void add(const math::Axis& axis, int output, math::Window range, const T* origin,
                                      Advance advance, Read read) {
    const math::Window first = axis.windows[output];
    const math::Window second =
        output + 1 < axis.outputs ? axis.windows[output + 1] : math::Window{first.end(), 0};
    const int start = max(first.first, range.first);
    const Weight* weights[2] = {axis.weights_of<Weight>(output) + (start - first.first),
                                axis.weights_of<Weight>(output + 1) + max(range.first - second.first, 0)};
    // Adds the positions from `from` up to `to`, for the outputs from kLow to kHigh.
    const auto add_span = [&](auto low, auto high, int from, int to) {
      from = max(from, range.first);
      int left = min(to, range.end()) - from;
      const T* samples = advance(origin, from - range.first);
      // Several loads are under way together.
      const auto take = [&](auto count) {
        constexpr int kTaps = decltype(count)::kValue;
        constexpr int kLow = decltype(low)::kValue;
        constexpr int kHigh = decltype(high)::kValue;
        Weight own[kTaps][2];
        T values[kTaps][kSamples];
        for (int tap = 0; tap < kTaps; ++tap, samples = advance(samples, 1)) {
          for (int k = kLow; k <= kHigh; ++k)
            own[tap][k] = kMayBeShared ? weights[k][tap] : __ldg(weights[k] + tap);
          for (int i = 0; i < kSamples; ++i) values[tap][i] = read(samples, i);
        }
        for (int k = kLow; k <= kHigh; ++k) weights[k] = kept(weights[k] + kTaps);
        for (int tap = 0; tap < kTaps; ++tap) {
          for (int k = kLow; k <= kHigh; ++k) {
            for (int i = 0; i < kSamples; ++i) sums[k][i].add(values[tap][i], own[tap][k]);
          }
        }
      };
#pragma unroll 1
      for (; left >= 3; left -= 3) take(math::Count<3>{});
#pragma unroll 1
      for (; left > 0; --left) take(math::Count<1>{});
    };
    add_span(math::Count<0>{}, math::Count<0>{}, first.first, min(first.end(), second.first));
    add_span(math::Count<0>{}, math::Count<1>{}, second.first, first.end());
    add_span(math::Count<1>{}, math::Count<1>{}, max(first.end(), second.first), second.end());
  }
};

/// With the weights, this fills the shared memory that a block may have without opting in to more.
constexpr int kStretchBytes = 1344;

/// Returns the part of an axis that has `count` outputs from `first` on, and starts copying it to shared
/// memory, since the pixels that stream through L1 would evict it. Weights that are too many stay where they
/// are.
template <typename Weight>
__device__ __forceinline__ math::Axis staged_axis(const math::Axis& axis, int first, int count) {
  constexpr int kMostTaps = 176 / sizeof(Weight);
  __shared__ math::Window windows[PassJob::kAcrossSide];
  __shared__ Weight weights[PassJob::kAcrossSide * kMostTaps];
  if (threadIdx.x < 2 * count) {
    __pipeline_memcpy_async(reinterpret_cast<int*>(windows) + threadIdx.x,
                            reinterpret_cast<const int*>(axis.windows + first) + threadIdx.x, sizeof(int));
  }
  const Weight* const own = axis.weights_of<Weight>(first);
  if (axis.taps > kMostTaps) return {windows, own, axis.taps, count};
  for (int i = threadIdx.x; i < count * axis.taps; i += kBlockThreads)
    __pipeline_memcpy_async(weights + i, own + i, sizeof(Weight));
  return {windows, weights, axis.taps, count};
}

/// A lane takes a row. The rows pass through shared memory, a stretch at a time, and so do the results.
template <typename T, int kChannels>
__global__ void __launch_bounds__(kBlockThreads, 4) resample_across(Grid<PassJob> grid) {
  constexpr int kSide = PassJob::kAcrossSide;
  constexpr int kPairs = kSide / kWarps / 2;
  constexpr int kStretch = kStretchBytes / (kChannels * sizeof(T));
  // The padding puts the rows in different banks.
  __shared__ T staged[kSide][(kStretchBytes + (sizeof(T) > 4 ? 8 : 4)) / sizeof(T)];
  const PassJob& job = job_of_block(grid);
  const PictureTiles::Tile tile = job.tiles.at(blockIdx.x - job.first_block);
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
  const math::Axis axis = staged_axis<typename math::WeightedSum<T>::Weight>(job.axis, left, columns);
  const math::Window* windows = math::in_global_memory(job.axis.windows) + left;

  NeighbourSums<T, kChannels, true> pairs[kPairs];
  const int end = windows[columns - 1].end();
  for (int first = windows[0].first; first < end; first += kStretch) {
    const int samples = kept(min(end - first, kStretch) * kChannels - lane);
    const T* from = source + warp * source_pitch + first * kChannels + lane;
    T* to = kept_shared(&staged[warp][lane]);
#pragma unroll 1
    for (int row = warp; row < rows; row += kWarps) {
      from = kept(from);
      __builtin_assume(__isGlobal(from));
#pragma unroll
      for (int i = 0; i < kStretch * kChannels; i += 32) {
        if (i >= samples) continue;
        if constexpr (sizeof(T) >= 4) {
          __pipeline_memcpy_async(to + i, from + i, sizeof(T));
        } else {
          to[i] = from[i];
        }
      }
      from += kWarps * source_pitch;
      to = kept_shared(to + kWarps * sizeof(staged[0]) / sizeof(T));
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kPairs; ++k) {
      const int x = 2 * (warp + k * kWarps);
      if (x >= columns || lane >= rows) continue;
      pairs[k].add(
          axis, x, {first, kStretch}, kept_shared(staged[lane]),
          [](const T* pixel, int pixels) { return pixel + pixels * kChannels; },
          [](const T* pixel, int c) { return pixel[c]; });
    }
    __syncthreads();
  }

#pragma unroll
  for (int k = 0; k < kPairs; ++k) {
    for (int i = 0; i < 2 * kChannels; ++i)
      staged[lane][2 * (warp + k * kWarps) * kChannels + i] =
          pairs[k].sums[i / kChannels][i % kChannels].result();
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

/// A warp takes two rows. The block's rows read nearly the same source rows, which L1 then holds.
template <typename T>
__global__ void __launch_bounds__(kBlockThreads, sizeof(T) < 8 ? 4 : 3) resample_down(Grid<PassJob> grid) {
  constexpr int kSamples = PassJob::kDownSamples / 32;
  const PassJob& job = job_of_block(grid);
  const PictureTiles::Tile tile = job.tiles.at(blockIdx.x - job.first_block);
  const int y = tile.row * PassJob::kDownRows + threadIdx.x / 32 * 2;
  if (y >= job.rows.count) return;
  const int pitch = job.width * job.channels;
  const int first = tile.column * PassJob::kDownSamples + threadIdx.x % 32;
  const T* source = static_cast<const T*>(job.source) +
                    (tile.picture * job.source_rows.count - job.source_rows.first) * pitch + first;
  NeighbourSums<T, kSamples, false> pair;
  const std::uint64_t pitch_bytes = std::uint64_t{sizeof(T)} * static_cast<unsigned>(pitch);
  __builtin_assume(__isGlobal(job.axis.windows));
  pair.add(
      job.axis, y, {0, INT_MAX}, source,
      [&](const T* row, int rows) {
        return reinterpret_cast<const T*>(kept(reinterpret_cast<const char*>(row) + rows * pitch_bytes));
      },
      [](const T* row, int i) { return __ldg(row + 32 * i); });
  T* to = static_cast<T*>(job.destination) + (tile.picture * job.rows.count + y) * pitch + first;
  __builtin_assume(__isGlobal(to));
  const int rows = job.rows.count - y;
#pragma unroll
  for (int row = 0; row < 2; ++row, to += pitch) {
#pragma unroll
    for (int i = 0; i < kSamples; ++i) {
      if (row < rows && first + 32 * i < pitch) to[32 * i] = pair.sums[row][i].result();
    }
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
