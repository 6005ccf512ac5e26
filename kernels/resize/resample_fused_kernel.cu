#include "kernels/resize/resample_fused_kernel.h"

#include "kernels/common/kept.h"
#include "kernels/resize/mma.cuh"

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
using math::kWeightBytes;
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

/// Holds one step's weights, as this lane holds them: uint4 for the pass across, uint2 for the pass down.
template <typename Fragment>
struct Weights {
  Fragment bytes[kWeightBytes];

  /// A step's weights take this many fragments of the table.
  static constexpr int kPitch = kWeightBytes * kWarpLanes;

  __device__ static Weights at(const Fragment* lane_table) {
    Weights weights;
    for (int part = 0; part < kWeightBytes; ++part)
      weights.bytes[part] = __ldg(lane_table + part * kWarpLanes);
    return weights;
  }
};

/// Holds four sums, each like math::WeightedSum<uint8_t>. Partial sums may wrap around; the whole cannot.
struct Sums {
  int totals[4];

  // This is not a member initialiser, because in a two-dimensional array, nvcc 13.0 applies that to the first
  // row only.
  __device__ Sums() {
    for (int& total : totals) total = 1 << (math::kWeightBits - 1);
  }

  __device__ void add(const Weights<uint4>& weights, uint2 pixels) {
    add_products<Signed::left>([&](int part) { return weights.bytes[part]; }, [&](int) { return pixels; });
  }

  __device__ void add(uint4 pixels, const Weights<uint2>& weights) {
    add_products<Signed::right>([&](int) { return pixels; }, [&](int part) { return weights.bytes[part]; });
  }

 private:
  /// Applies Horner's rule over the weights' bytes, from the signed top one down.
  template <Signed kWeights, typename Left, typename Right>
  __device__ void add_products(Left left, Right right) {
    int upper[4] = {};
    multiply_add<kWeights>(upper, left(2), right(2));
    for (int& sum : upper) sum <<= 8;
    multiply_add<Signed::neither>(upper, left(1), right(1));
    for (int i = 0; i < 4; ++i)
      totals[i] = static_cast<int>(static_cast<unsigned>(totals[i]) + (static_cast<unsigned>(upper[i]) << 8));
    multiply_add<Signed::neither>(totals, left(0), right(0));
  }
};

/// Returns sum `i` of the sample whose planes start at `planes`. It is rounded, but not yet clamped.
template <int kSampleBytes>
__device__ int sample_of(const Sums* planes, int i) {
  if constexpr (kSampleBytes == 1) {
    return planes[0].totals[i] >> math::kWeightBits;
  } else {
    // Only the low plane's half is for rounding.
    return (planes[1].totals[i] - (1 << (math::kWeightBits - 1)) + (planes[0].totals[i] >> 8)) >>
           (math::kWeightBits - 8);
  }
}

/// Asks L2 for the whole stretch around the address: the next step and the next warp are about to read it.
__device__ uint2 load_pixels(const uint2* address) {
#if __CUDA_ARCH__ >= 800
  uint2 value;
  asm("ld.global.nc.L2::256B.v2.u32 {%0, %1}, [%2];" : "=r"(value.x), "=r"(value.y) : "l"(address));
  return value;
#else
  return __ldg(address);
#endif
}

/// Holds eight adjacent pixels of a row.
template <int kPlanes, bool kAligned>
struct PixelOctet {
  std::uint32_t words[2 * kPlanes + 2];

  /// Reads nothing beyond the word that holds the last of `bytes_left`, since pixels there weigh nothing.
  __device__ void load(const uint2* aligned, int bytes_left) {
    for (int i = 0; i < kPlanes + (kAligned ? 0 : 1); ++i) {
      const uint2 pair = 8 * i < bytes_left ? load_pixels(aligned + i) : uint2{};
      words[2 * i] = pair.x;
      words[2 * i + 1] = pair.y;
    }
  }

  __device__ void drop_bytes(unsigned skew) {
    for (int i = 0; i <= 2 * kPlanes; ++i) words[i] = skew >= 4 ? words[i + 1] : words[i];
    for (int i = 0; i < 2 * kPlanes; ++i) words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
  }

  __device__ uint2 plane(int c) const { return {plane_of_four(words, c), plane_of_four(words + kPlanes, c)}; }

 private:
  static __device__ std::uint32_t plane_of_four(const std::uint32_t* four, int c) {
    if constexpr (kPlanes == 1) {
      return four[0];
    } else if constexpr (kPlanes == 2) {
      return __byte_perm(four[0], four[1], c == 0 ? 0x6420 : 0x7531);
    } else if constexpr (kPlanes == 3) {
      // This takes apart r0 g0 b0 r1 | g1 b1 r2 g2 | b2 r3 g3 b3, by way of (g0 b0 g1 b1) and (r2 g2 r3 g3).
      const std::uint32_t early = __byte_perm(four[0], four[1], 0x5421);
      const std::uint32_t late = __byte_perm(four[1], four[2], 0x6532);
      return c == 0   ? __byte_perm(four[0], late, 0x6430)
             : c == 1 ? __byte_perm(early, late, 0x7520)
                      : __byte_perm(early, four[2], 0x7431);
    } else {
      // This gathers the half words that hold the plane from two pixels at a time.
      const auto of_two = [&](int pixel) {
        const int first = (pixel * kPlanes + c) / 2;
        const int second = first + kPlanes / 2;
        return __byte_perm(four[first / 2], four[second / 2],
                           0x5140 + first % 2 * 0x202 + second % 2 * 0x2020);
      };
      return __byte_perm(of_two(0), of_two(2), c % 2 == 0 ? 0x5410 : 0x7632);
    }
  }
};

/// Does one warp's work, which is a strip of one picture.
template <int kPlanes, int kSampleBytes, bool kAligned>
class Strip {
 public:
  __device__ Strip(const FusedJob& job, std::int64_t picture, int strip, uint4* memory)
      : job_(job),
        lane_(kept(threadIdx.x % kWarpLanes)),
        memory_(kept(static_cast<unsigned>(__cvta_generic_to_shared(memory)))),
        ring_slabs_(job.ring_slabs),
        pitch_(job.source_width * kPlanes),
        weights_(reinterpret_cast<const uint4*>(job.across.table) +
                 std::int64_t{strip} * job.across.steps * Weights<uint4>::kPitch + lane_) {
    __builtin_assume(lane_ < kWarpLanes);
    const math::Window span = Across::span(job.across.axis, strip);
    const int column = span.first + Across::position_of(lane_, 0, 0);
    steps_ = math::steps_for(span.count);
    // A lane's rows are multiples of 8 apart, so they all have one skew.
    const std::uint8_t* const first =
        job.source + ((picture * job.source_height + lane_ / 4) * job.source_width + column) * kPlanes;
    skew_ = kAligned ? 0 : reinterpret_cast<std::uintptr_t>(first) % 8;
    source_ = kept(reinterpret_cast<const uint2*>(first - skew_));
    bytes_left_ = kept(column < span.end() ? (span.end() - column) * kPlanes + static_cast<int>(skew_) : 0);
    const int x = strip * Across::kOutputs;
    destination_ =
        job.destination + (picture * job.down.axis.outputs * job.across.axis.outputs + x) * kPlanes;
    row_bytes_ = (job.across.axis.outputs - x) * kPlanes;
  }

  /// Filters a slab of source rows into the ring.
  __device__ void filter_across(int slab) {
    constexpr int kStepBytes = math::kStepLength * kPlanes;
    const uint2* rows[2];
    int bytes_left[2];
    for (int half = 0; half < 2; ++half) {
      const unsigned eighth = 2 * slab + half;
      rows[half] = source_ + std::uint64_t{eighth} * pitch_;
      bytes_left[half] = 8 * eighth + lane_ / 4 < job_.source_height ? bytes_left_ : 0;
    }
    Sums sums[2][kPlanes];
    const uint4* table = weights_;
    int steps = steps_;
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
        if constexpr (!kAligned) pixels[half].drop_bytes(skew_);
#pragma unroll
        for (int c = 0; c < kPlanes; ++c) sums[half][c].add(weights, pixels[half].plane(c));
      }
    } while (--steps > 0);
    uint2* entry = ring_at(next_slot_);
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
    next_slot_ = following(next_slot_);
  }

  __device__ Weights<uint2> weights_down(unsigned tile, unsigned step) const {
    const std::uint64_t index = std::uint64_t{tile * job_.down.steps + step} * Weights<uint2>::kPitch + lane_;
    return Weights<uint2>::at(reinterpret_cast<const uint2*>(job_.down.table) + index);
  }

  /// Makes a tile of output rows from the last `slabs` that were filtered across, given its first weights.
  __device__ void filter_down(int tile, int slabs, const Weights<uint2>& first_weights) {
    int slot = next_slot_ - slabs + (next_slot_ < slabs ? ring_slabs_ : 0);
    Sums sums[kPlanes];
    const auto take_step = [&](const Weights<uint2>& weights, bool has_lower) {
      const uint2* upper = ring_at(slot);
      const uint2* lower = ring_at(following(slot));
#pragma unroll
      for (int c = 0; c < kPlanes; ++c) {
        const uint2 first = upper[c * kWarpLanes];
        const uint2 second = has_lower ? lower[c * kWarpLanes] : uint2{};
        sums[c].add(uint4{first.x, first.y, second.x, second.y}, weights);
      }
    };
    take_step(first_weights, slabs > 1);
#pragma unroll 1
    for (int done = 2; done < slabs; done += 2) {
      slot = following(following(slot));
      take_step(weights_down(tile, done / 2), done + 1 < slabs);
    }
    store(tile * Down::kOutputs, sums);
  }

 private:
  static constexpr int kTileRowBytes = Across::kOutputs * kPlanes;

  __device__ uint4* results() const {
    return static_cast<uint4*>(__cvta_shared_to_generic(memory_));
  }
  __device__ int following(int slot) const {
    return slot + 1 == ring_slabs_ ? 0 : slot + 1;
  }
  __device__ uint2* ring_at(int slot) const {
    return reinterpret_cast<uint2*>(results() + Down::kOutputs * kPlanes) + slot * kPlanes * kWarpLanes +
           lane_;
  }

  /// A lane has two pixels in each of two rows. They meet in shared memory, so that whole sectors go out at
  /// once. There the even rows come first, which spreads a warp's stores over more banks.
  __device__ void store(int top, const Sums (&sums)[kPlanes]) const {
    constexpr int kChannels = kPlanes / kSampleBytes;
    __syncwarp();
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      std::uint8_t* own = reinterpret_cast<std::uint8_t*>(results()) + (row * 4 + lane_ % 4) * kTileRowBytes +
                          Across::output_of(lane_, 0) * kPlanes;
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
    __syncwarp();
    const unsigned pitch = job_.across.axis.outputs * kPlanes;
    std::uint8_t* const corner = destination_ + std::uint64_t{pitch} * static_cast<unsigned>(top);
    const int rows = job_.down.axis.outputs - top;
    const unsigned offsets = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(destination_)) | pitch;
    offsets % 16 == 0  ? copy_out<uint4>(corner, pitch, rows)
    : offsets % 4 == 0 ? copy_out<std::uint32_t>(corner, pitch, rows)
    : offsets % 2 == 0 ? copy_out<std::uint16_t>(corner, pitch, rows)
                       : copy_out<std::uint8_t>(corner, pitch, rows);
  }

  template <typename Word>
  __device__ void copy_out(std::uint8_t* corner, unsigned pitch, unsigned rows) const {
    constexpr unsigned kPerRow = kTileRowBytes / sizeof(Word);
    constexpr unsigned kWords = Down::kOutputs * kPerRow;
    const auto copy = [&](unsigned i) {
      const unsigned place = i / kPerRow;
      const unsigned row = place % 4 * 2 + place / 4;
      const unsigned offset = (i - place * kPerRow) * sizeof(Word);
      auto* to = reinterpret_cast<Word*>(corner + (std::uint64_t{pitch} * row + offset));
      __builtin_assume(__isGlobal(to));
      if (i < kWords && row < rows && offset < row_bytes_) *to = reinterpret_cast<const Word*>(results())[i];
    };
    if constexpr (kWords <= kWarpLanes) {
      copy(lane_);
    } else {
#pragma unroll 1
      for (unsigned i = lane_; i < kWords; i += kWarpLanes) copy(i);
    }
  }

  const FusedJob& job_;
  unsigned lane_;
  /// This is the address of the tile of results in shared memory, which the ring follows.
  unsigned memory_;
  int ring_slabs_;
  int next_slot_ = 0;
  unsigned pitch_;
  const uint4* weights_;
  int steps_;
  /// The lane's pixels in its first row start `skew_` bytes after this, and end `bytes_left_` after it.
  const uint2* source_;
  unsigned skew_;
  int bytes_left_;
  std::uint8_t* destination_;
  /// An output row has this many bytes from the strip's start on.
  unsigned row_bytes_;
};

template <int kPlanes, int kSampleBytes, bool kAligned>
__global__ void __launch_bounds__(kMostFusedWarps* kWarpLanes, kBlocksPerMultiprocessor<kPlanes>)
    resample_fused(Grid<FusedJob> grid) {
  extern __shared__ uint4 of_warps[];
  // The job is copied, or its members would be read again after every store.
  const FusedJob job = job_of_block(grid);
  const unsigned block = blockIdx.x - job.first_block;
  const int warp = threadIdx.x / kWarpLanes;
  const int strip_index = block % job.block_columns * (blockDim.x / kWarpLanes) + warp;
  if (strip_index >= Across::tiles(job.across.axis)) return;
  const int first_tile = block / job.block_columns % job.bands * job.tiles_per_band;
  const int end_tile = min(first_tile + job.tiles_per_band, Down::tiles(job.down.axis));

  Strip<kPlanes, kSampleBytes, kAligned> strip(
      job, block / job.block_columns / job.bands, strip_index,
      of_warps + warp * fused_warp_bytes(job.ring_slabs, kPlanes) / sizeof(uint4));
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
Kernel fused_kernel(bool is_aligned) {
  constexpr int kPlanes = kChannels * kSampleBytes;
  return is_aligned ? resample_fused<kPlanes, kSampleBytes, true>
                    : resample_fused<kPlanes, kSampleBytes, false>;
}

}  // namespace

cudaError_t launch(const Grid<TileTableJob>& grid, cudaStream_t stream) {
  fill_tile_tables<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<FusedJob>& grid, const FusedShape& shape, int shared_bytes,
                   cudaStream_t stream) {
  Kernel kernel = nullptr;
  math::visit_channels(shape.channels, [&](auto channels) {
    constexpr int kChannels = decltype(channels)::kValue;
    kernel =
        (shape.sample_bytes == 1 ? fused_kernel<kChannels, 1> : fused_kernel<kChannels, 2>)(shape.is_aligned);
  });
  kernel<<<grid.blocks, shape.warps * kWarpLanes, shared_bytes, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
