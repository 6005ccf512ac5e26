#include "kernels/resize/resample_fused_kernel.h"

#include "kernels/common/kept.h"
#include "kernels/resize/pixel_octet.cuh"
#include "kernels/resize/tile_sums.cuh"

// kernels/resize/resample_tiles.h explains the layouts. Each byte of a pixel is a plane of its own, so a
// 16-bit sample has two, whose sums are joined when they are rounded. Warps share nothing but the cache, so
// no barrier spans a block.

namespace warpline::kernels {
namespace {

using Across = math::Tiling<math::Pass::across>;
using Down = math::Tiling<math::Pass::down>;
using math::kept;
using math::kSlabRows;
using math::kWarpLanes;
using Kernel = void (*)(Grid<FusedJob>);

/// Five blocks cap a thread at 96 registers. With 4 there are too few loads in flight, and with 6 RGB8
/// spills.
template <int kPlanes>
constexpr int kBlocksPerMultiprocessor = kPlanes <= 4 ? 5 : 3;

__global__ void __launch_bounds__(kBlockThreads) fill_tile_tables(Grid<TileTableJob> grid) {
  const TileTableJob& job = job_of_block(grid);
  const std::int64_t index = std::int64_t{blockIdx.x - job.first_block} * kBlockThreads + threadIdx.x;
  if (index >= job.words) return;
  const TiledAxis& tiled = job.tiled;
  tiled.table[index] = job.pass == math::Pass::across ? Across::table_word(tiled.axis, tiled.steps, index)
                                                      : Down::table_word(tiled.axis, tiled.steps, index);
}

/// Does one warp's work, which is a strip of one picture, `kTiles` tiles wide.
template <int kPlanes, int kSampleBytes, bool kAligned, int kTiles>
class Strip {
 public:
  __device__ Strip(const FusedJob& job, std::int64_t picture, int strip, uint4* memory)
      : job_(job),
        lane_(kept(threadIdx.x % kWarpLanes)),
        memory_(kept(static_cast<unsigned>(__cvta_generic_to_shared(memory)))),
        ring_slabs_(job.ring_slabs),
        pitch_(job.source_width * kPlanes),
        first_tile_(strip * kTiles) {
    __builtin_assume(lane_ < kWarpLanes);
    row_ = job.source + (picture * job.source_height + lane_ / 4) * pitch_;
    if constexpr (kTiles == 1) columns_ = columns_of(first_tile_);
    const int x = first_tile_ * Across::kOutputs;
    destination_ =
        kept(job.destination + (picture * job.down.axis.outputs * job.across.axis.outputs + x) * kPlanes);
    row_bytes_ = kept(min((job.across.axis.outputs - x) * kPlanes, kRowBytes));
  }

  /// Filters a slab of source rows into the ring.
  __device__ void filter_across(int slab) {
    // A wide strip has no registers for the columns of all its tiles, and seldom needs them.
    int tile = 0;
#pragma unroll 1
    do {
      filter_across(slab, kTiles == 1 ? columns_ : columns_of(first_tile_ + tile),
                    ring_at(next_slot_) + tile * kPlanes * kWarpLanes);
    } while (kTiles > 1 && ++tile * kTileBytes < row_bytes_);
    next_slot_ = following(next_slot_);
  }

  __device__ Weights<uint2> weights_down(unsigned tile, unsigned step) const {
    const std::uint64_t index = std::uint64_t{tile * job_.down.steps + step} * Weights<uint2>::kPitch + lane_;
    return Weights<uint2>::at(reinterpret_cast<const uint2*>(job_.down.table) + index);
  }

  /// Makes the output rows of a tile of the pass down, from the last `slabs` that were filtered across and
  /// given its first weights.
  __device__ void filter_down(int down, int slabs, const Weights<uint2>& first_weights) {
    int slot = next_slot_ - slabs + (next_slot_ < slabs ? ring_slabs_ : 0);
    // What comes of tiles beyond the picture is never written out.
    Sums sums[kTiles * kPlanes];
    const auto take_step = [&](const Weights<uint2>& weights, bool has_lower) {
      const uint2* upper = ring_at(slot);
      const uint2* lower = ring_at(following(slot));
#pragma unroll
      for (int c = 0; c < kTiles * kPlanes; ++c) {
        const uint2 first = upper[c * kWarpLanes];
        const uint2 second = has_lower ? lower[c * kWarpLanes] : uint2{};
        sums[c].add(uint4{first.x, first.y, second.x, second.y}, weights);
      }
    };
    take_step(first_weights, slabs > 1);
    if constexpr (kTiles == 1) {
#pragma unroll 1
      for (int done = 2; done < slabs; done += 2) {
        slot = following(following(slot));
        take_step(weights_down(down, done / 2), done + 1 < slabs);
      }
    }
    __syncwarp();
#pragma unroll
    for (int tile = 0; tile < kTiles; ++tile) store(tile, sums + tile * kPlanes);
    __syncwarp();
    copy_out(down * Down::kOutputs);
  }

 private:
  static constexpr int kTileBytes = Across::kOutputs * kPlanes;
  static constexpr int kRowBytes = kTiles * kTileBytes;

  /// Tells what a lane reads for one tile of the pass across.
  struct Columns {
    const uint4* weights;
    int steps;
    /// The lane's pixels in its first row start `skew` bytes after this, and end `bytes_left` after it.
    const uint2* source;
    unsigned skew;
    int bytes_left;
  };

  __device__ Columns columns_of(int tile) const {
    __builtin_assume(__isGlobal(job_.across.axis.windows));
    const math::Window span = Across::span(job_.across.axis, tile);
    const int column = span.first + Across::position_of(lane_, 0, 0);
    // A lane's rows are multiples of 8 apart, so they all have one skew.
    const std::uint8_t* const first = row_ + column * kPlanes;
    const unsigned skew = kAligned ? 0 : reinterpret_cast<std::uintptr_t>(first) % 8;
    return {reinterpret_cast<const uint4*>(job_.across.table) +
                std::int64_t{tile} * job_.across.steps * Weights<uint4>::kPitch + lane_,
            math::steps_for(span.count), kept(reinterpret_cast<const uint2*>(first - skew)), skew,
            kept(column < span.end() ? (span.end() - column) * kPlanes + static_cast<int>(skew) : 0)};
  }

  __device__ void filter_across(int slab, const Columns& columns, uint2* entry) const {
    constexpr int kStepBytes = math::kStepLength * kPlanes;
    const uint2* rows[2];
    int bytes_left[2];
    for (int half = 0; half < 2; ++half) {
      const unsigned eighth = 2 * slab + half;
      rows[half] = columns.source + std::uint64_t{eighth} * pitch_;
      bytes_left[half] = 8 * eighth + lane_ / 4 < job_.source_height ? columns.bytes_left : 0;
    }
    Sums sums[2][kPlanes];
    const uint4* table = columns.weights;
    int steps = columns.steps;
#pragma unroll 1
    do {
      PixelOctet<kPlanes, kAligned> pixels[2];
      for (int half = 0; half < 2; ++half) {
        pixels[half].load(rows[half], bytes_left[half]);
        rows[half] = kept(rows[half] + kStepBytes / 8);
        bytes_left[half] = kept(bytes_left[half] - kStepBytes);
      }
      const auto weights = Weights<uint4>::at(table);
      table += Weights<uint4>::kPitch;
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        if constexpr (!kAligned) pixels[half].drop_bytes(columns.skew);
#pragma unroll
        for (int c = 0; c < kPlanes; ++c) sums[half][c].add(weights, pixels[half].plane(c));
      }
    } while (--steps > 0);
#pragma unroll
    for (int c = 0; c < kPlanes; c += kSampleBytes) {
      const auto at = [&](int half, int i) { return sample_of<kSampleBytes>(&sums[half][c], i); };
      if constexpr (kSampleBytes == 1) {
        entry[c * kWarpLanes] = {pack_bytes(at(0, 0), at(0, 1), at(1, 0), at(1, 1)),
                                 pack_bytes(at(0, 2), at(0, 3), at(1, 2), at(1, 3))};
      } else {
        const auto bytes_of = [&](int i, unsigned which) {
          return __byte_perm(pack_halves(at(0, i), at(0, i + 1)), pack_halves(at(1, i), at(1, i + 1)), which);
        };
        entry[c * kWarpLanes] = {bytes_of(0, 0x6420), bytes_of(2, 0x6420)};
        entry[(c + 1) * kWarpLanes] = {bytes_of(0, 0x7531), bytes_of(2, 0x7531)};
      }
    }
  }

  __device__ uint4* results() const {
    return static_cast<uint4*>(__cvta_shared_to_generic(memory_));
  }
  __device__ int following(int slot) const {
    return slot + 1 == ring_slabs_ ? 0 : slot + 1;
  }
  __device__ uint2* ring_at(int slot) const {
    return reinterpret_cast<uint2*>(results() + Down::kOutputs * kRowBytes / sizeof(uint4)) +
           slot * kTiles * kPlanes * kWarpLanes + lane_;
  }

  /// A lane has two pixels in each of two rows. They meet in shared memory, so that whole sectors go out at
  /// once. There the even rows come first, which spreads a warp's stores over more banks.
  __device__ void store(int tile, const Sums* sums) const {
    constexpr int kChannels = kPlanes / kSampleBytes;
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      std::uint8_t* own = reinterpret_cast<std::uint8_t*>(results()) + (row * 4 + lane_ % 4) * kRowBytes +
                          tile * kTileBytes + Across::output_of(lane_, 0) * kPlanes;
      const auto sample = [&](int i) {
        return sample_of<kSampleBytes>(&sums[i % kChannels * kSampleBytes], i / kChannels * 2 + row);
      };
      const auto word = [&](int i) {
        if constexpr (kSampleBytes == 2) {
          return pack_halves(sample(2 * i), sample(2 * i + 1));
        } else {
          return pack_bytes(sample(4 * i), sample(4 * i + 1), sample(4 * i + 2), sample(4 * i + 3));
        }
      };
      if constexpr (kPlanes % 2 == 0) {
#pragma unroll
        for (int i = 0; i < kPlanes / 2; ++i) reinterpret_cast<std::uint32_t*>(own)[i] = word(i);
      } else {
        const std::uint32_t last = pack_bytes(sample(2 * kPlanes - 2), sample(2 * kPlanes - 1), 0, 0);
        if constexpr (kPlanes == 1) {
          *reinterpret_cast<std::uint16_t*>(own) = last;
        } else {
          // Six bytes are an aligned word and the half before or after it.
          const unsigned lead = lane_ / 4 % 2 * 2;
          const std::uint32_t first = word(0);
          *reinterpret_cast<std::uint32_t*>(own + lead) = __funnelshift_r(first, last, 8 * lead);
          *reinterpret_cast<std::uint16_t*>(own + 4 - 2 * lead) = lead == 0 ? last : first;
        }
      }
    }
  }

  /// Writes the results to the output rows from `top` on.
  __device__ void copy_out(unsigned top) const {
    const unsigned pitch = job_.across.axis.outputs * kPlanes;
    std::uint8_t* const corner = destination_ + std::uint64_t{pitch} * top;
    const unsigned rows = job_.down.axis.outputs - top;
    // Gives each row at least so many lanes. `copy` takes the start of a row, its results, the lane's number
    // in the row, and how many bytes the row has.
    const auto for_each_row = [&](auto least_lanes, auto copy) {
      constexpr unsigned kLeast = decltype(least_lanes)::kValue;
      // With a power of two, a lane keeps its number, and its rows lie at fixed distances.
      constexpr unsigned kLanes = kLeast <= 4 ? 4 : kLeast <= 8 ? 8 : kLeast <= 16 ? 16 : 32;
      static_assert(kLeast <= kLanes);
      const auto row_of = [](unsigned place) { return place % 4 * 2 + place / 4; };
      const unsigned own = lane_ / kLanes;
      std::uint8_t* const to = math::in_global_memory(kept(corner + std::uint64_t{pitch} * row_of(own)));
      const auto* const from = reinterpret_cast<const std::uint8_t*>(results()) + own * kRowBytes;
#pragma unroll
      for (unsigned place = 0; place < Down::kOutputs; place += kWarpLanes / kLanes) {
        copy(to + std::uint64_t{pitch} * row_of(place), from + place * kRowBytes, lane_ % kLanes,
             row_of(own) + row_of(place) < rows ? row_bytes_ : 0);
      }
    };
    using Byte = std::uint8_t;
    const unsigned offsets = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(destination_)) | pitch;
    if (offsets % 16 == 0) {
      return for_each_row(math::Count<kRowBytes / 16>{},
                          [](Byte* to, const Byte* from, unsigned i, unsigned bytes) {
                            if (16 * i < bytes)
                              reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
                          });
    }
    // Any other row is some aligned words, with up to three bytes before and after them.
    const auto lead_of = [](const Byte* to) {
      return static_cast<unsigned>(0 - reinterpret_cast<std::uintptr_t>(to)) % 4;
    };
    for_each_row(math::Count<kRowBytes / 4>{}, [&](Byte* to, const Byte* from, unsigned i, unsigned bytes) {
      // All lanes read, so that no branch keeps the rows apart.
      const auto read = [&](unsigned at) {
        return reinterpret_cast<const std::uint32_t*>(from)[min(at, kRowBytes / 4 - 1)];
      };
      const unsigned offset = 4 * i + lead_of(to);
      const std::uint32_t word = kept(__funnelshift_r(read(i), read(i + 1), 8 * offset));
      if (offset + 4 <= bytes) *reinterpret_cast<std::uint32_t*>(to + offset) = word;
    });
    if (offsets % 4 == 0) return;
    for_each_row(math::Count<3>{}, [&](Byte* to, const Byte* from, unsigned i, unsigned bytes) {
      const unsigned lead = min(lead_of(to), bytes);
      const unsigned last = lead + (bytes - lead) / 4 * 4 + i;
      if (i < lead) to[i] = from[i];
      if (last < bytes) to[last] = from[last];
    });
  }

  const FusedJob& job_;
  unsigned lane_;
  /// This is the address of the results in shared memory, which the ring follows.
  unsigned memory_;
  int ring_slabs_;
  int next_slot_ = 0;
  unsigned pitch_;
  int first_tile_;
  /// This is the start of the lane's first source row.
  const std::uint8_t* row_;
  Columns columns_;
  std::uint8_t* destination_;
  /// The strip has this many bytes of an output row.
  unsigned row_bytes_;
};

template <int kPlanes, int kSampleBytes, bool kAligned, int kTiles>
__global__ void __launch_bounds__(kMostFusedWarps* kWarpLanes, kBlocksPerMultiprocessor<kPlanes>)
    resample_fused(Grid<FusedJob> grid) {
  extern __shared__ uint4 of_warps[];
  // The job is copied, or its members would be read again after every store.
  const FusedJob job = job_of_block(grid);
  const unsigned warp = threadIdx.x / kWarpLanes;
  const std::uint64_t task = std::uint64_t{blockIdx.x - job.first_block} * job.warps + warp;
  const std::int64_t picture = task / job.strips / job.bands;
  if (picture >= job.pictures) return;
  const int first_tile = task / job.strips % job.bands * job.tiles_per_band;
  const int end_tile = min(first_tile + job.tiles_per_band, Down::tiles(job.down.axis));

  Strip<kPlanes, kSampleBytes, kAligned, kTiles> strip(
      job, picture, task % job.strips,
      of_warps + warp * fused_warp_bytes(job.ring_slabs, kTiles * kPlanes) / sizeof(uint4));
  int next_slab = 0;
  Weights<uint2> weights{};
  for (int tile = first_tile; tile < end_tile;) {
    // Each lane looks up one of the next 32 tiles: its first slab, and in the low bits how many it needs.
    __builtin_assume(__isGlobal(job.down.axis.windows));
    const math::Window own = Down::span(
        job.down.axis, min(tile + static_cast<int>((threadIdx.x - tile) % kWarpLanes), end_tile - 1));
    const unsigned spans =
        static_cast<unsigned>(own.first / kSlabRows) * (kMostRingSlabs + 1) + math::slabs_for(own.count);
    for (const int end = min(tile + kWarpLanes, end_tile); tile < end; ++tile) {
      const unsigned span = __shfl_sync(~0U, spans, tile);
      const int first_slab = span / (kMostRingSlabs + 1);
      const int slabs = span % (kMostRingSlabs + 1);
      if (next_slab < first_slab + slabs) {
        next_slab = max(next_slab, first_slab);
        do strip.filter_across(next_slab);
        while (++next_slab < first_slab + slabs);
        weights = strip.weights_down(tile, 0);
      }
      // These arrive during this tile. The pass across has no registers for them, and leaves them in the
      // cache.
      const Weights<uint2> following = strip.weights_down(min(tile + 1, end_tile - 1), 0);
      strip.filter_down(tile, slabs, weights);
      weights = following;
    }
  }
}

template <int kChannels, int kSampleBytes>
Kernel fused_kernel(const FusedShape& shape) {
  constexpr int kPlanes = kChannels * kSampleBytes;
  const auto with = [&](auto tiles) -> Kernel {
    constexpr int kTiles = decltype(tiles)::kValue;
    return shape.is_aligned ? resample_fused<kPlanes, kSampleBytes, true, kTiles>
                            : resample_fused<kPlanes, kSampleBytes, false, kTiles>;
  };
  return shape.strip_tiles == 1 ? with(math::Count<1>{}) : with(math::Count<wide_strip_tiles(kPlanes)>{});
}

}  // namespace

cudaError_t launch(const Grid<TileTableJob>& grid, cudaStream_t stream) {
  fill_tile_tables<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<FusedJob>& grid, const FusedShape& shape, int shared_bytes, int shared_limit,
                   cudaStream_t stream) {
  Kernel kernel = nullptr;
  math::visit_channels(shape.channels, [&](auto channels) {
    constexpr int kChannels = decltype(channels)::kValue;
    kernel = (shape.sample_bytes == 1 ? fused_kernel<kChannels, 1> : fused_kernel<kChannels, 2>)(shape);
  });
  // If the rings of all the warps that a multiprocessor can run took the last of its shared memory, the loads
  // under way would no longer fit in L1, and a strong reduction would take half as long again. This is only a
  // hint, so other streams may change it meanwhile.
  constexpr int kMostPercent = 80;
  constexpr int kMostWarps = kMostFusedWarps * kBlocksPerMultiprocessor<1>;
  const bool is_crowded = shared_bytes / shape.warps * kMostWarps > shared_limit / 100 * kMostPercent;
  const cudaError_t status = cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                                                  is_crowded ? kMostPercent : cudaSharedmemCarveoutDefault);
  if (status != cudaSuccess) return status;
  kernel<<<grid.blocks, shape.warps * kWarpLanes, shared_bytes, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
