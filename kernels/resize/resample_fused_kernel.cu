#include "kernels/resize/resample_fused_kernel.h"

#include <array>

#include "kernels/resize/mma.cuh"

// kernels/resize/resample_tiles.h explains the layouts. Warps share nothing but the cache, and a lane reads
// back only what it stored itself, so there is no barrier anywhere.

namespace warpline::kernels {
namespace {

using Across = math::Tiling<math::Pass::across>;
using Down = math::Tiling<math::Pass::down>;
using math::kSlabRows;
using math::kWarpLanes;
using math::kWeightBytes;
using Kernel = void (*)(Grid<FusedJob>);

/// Five blocks cap a thread at 96 registers. With 4 there are too few loads in flight, and with 6 RGB spills.
constexpr int kBlocksPerMultiprocessor = 5;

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

  /// Loads the weights, and moves `lane_table` on to the next step.
  __device__ explicit Weights(const Fragment*& lane_table) {
    for (int part = 0; part < kWeightBytes; ++part) bytes[part] = __ldg(lane_table + part * kWarpLanes);
    lane_table += kWeightBytes * kWarpLanes;
  }
};

template <typename Fragment>
__device__ const Fragment* lane_table_of(const TiledAxis& tiled, int tile, int lane) {
  return reinterpret_cast<const Fragment*>(tiled.table) +
         std::int64_t{tile} * tiled.steps * kWeightBytes * kWarpLanes + lane;
}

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

  /// Returns a sum that is rounded, but not yet clamped.
  __device__ int operator[](int i) const { return totals[i] >> math::kWeightBits; }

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
template <int kChannels, bool kAligned>
struct PixelOctet {
  std::uint32_t words[2 * kChannels + 2];

  /// Reads nothing beyond the 8-byte word that holds the last of `bytes_left`; pixels there weigh nothing.
  __device__ void load(const std::uint8_t* pixels, int bytes_left) {
    const int skew = kAligned ? 0 : static_cast<int>(reinterpret_cast<std::uintptr_t>(pixels) % 8);
    const auto* aligned = reinterpret_cast<const uint2*>(pixels - skew);
    for (int i = 0; i < kChannels + (kAligned ? 0 : 1); ++i) {
      const uint2 pair = 8 * i < bytes_left + skew ? load_pixels(aligned + i) : uint2{};
      words[2 * i] = pair.x;
      words[2 * i + 1] = pair.y;
    }
    if constexpr (!kAligned) {
      for (int i = 0; i <= 2 * kChannels; ++i) words[i] = skew >= 4 ? words[i + 1] : words[i];
      for (int i = 0; i < 2 * kChannels; ++i) words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
    }
  }

  __device__ uint2 channel(int c) const {
    return {channel_of_four(words, c), channel_of_four(words + kChannels, c)};
  }

 private:
  static __device__ std::uint32_t channel_of_four(const std::uint32_t* four, int c) {
    if constexpr (kChannels == 1) {
      return four[0];
    } else if constexpr (kChannels == 2) {
      return __byte_perm(four[0], four[1], c == 0 ? 0x6420 : 0x7531);
    } else if constexpr (kChannels == 3) {
      // This takes apart r0 g0 b0 r1 | g1 b1 r2 g2 | b2 r3 g3 b3, by way of (g0 b0 g1 b1) and (r2 g2 r3 g3).
      const std::uint32_t early = __byte_perm(four[0], four[1], 0x5421);
      const std::uint32_t late = __byte_perm(four[1], four[2], 0x6532);
      return c == 0   ? __byte_perm(four[0], late, 0x6430)
             : c == 1 ? __byte_perm(early, late, 0x7520)
                      : __byte_perm(early, four[2], 0x7431);
    } else {
      const unsigned pairs = c < 2 ? 0x5140 : 0x7362;
      return __byte_perm(__byte_perm(four[0], four[1], pairs), __byte_perm(four[2], four[3], pairs),
                         c % 2 == 0 ? 0x5410 : 0x7632);
    }
  }
};

/// Does one warp's work, which is a strip of one picture.
template <int kChannels, bool kAligned>
class Strip {
 public:
  __device__ Strip(const FusedJob& job, std::int64_t picture, int strip, uint2* ring)
      : job_(job),
        lane_(threadIdx.x % kWarpLanes),
        ring_(ring + lane_),
        ring_slabs_(job.ring_slabs),
        last_row_(job.source_height - 1),
        pitch_(job.source_width * kChannels),
        weights_(lane_table_of<uint4>(job.across, strip, lane_)) {
    const math::Window span = Across::span(job.across.axis, strip);
    const int column = span.first + Across::position_of(lane_, 0, 0);
    steps_ = math::steps_for(span.count);
    source_ = job.source + (picture * job.source_height * job.source_width + column) * kChannels;
    bytes_left_ = (span.end() - column) * kChannels;
    const int x = strip * Across::kOutputs + Across::output_of(lane_, 0);
    destination_ =
        job.destination + (picture * job.down.axis.outputs * job.across.axis.outputs + x) * kChannels;
    pixels_left_ = job.across.axis.outputs - x;
  }

  /// Filters a slab of source rows into the ring.
  __device__ void filter_across(int slab) {
    constexpr int kStepBytes = math::kStepLength * kChannels;
    const std::uint8_t* rows[2];
    for (int half = 0; half < 2; ++half) rows[half] = row_at(slab * kSlabRows + half * 8 + lane_ / 4);
    Sums sums[2][kChannels];
    const uint4* table = weights_;
#pragma unroll 1
    for (int step = 0; step < steps_; ++step) {
      PixelOctet<kChannels, kAligned> pixels[2];
      for (int half = 0; half < 2; ++half)
        pixels[half].load(rows[half] + step * kStepBytes, bytes_left_ - step * kStepBytes);
      const Weights weights(table);
      for (int half = 0; half < 2; ++half) {
        for (int c = 0; c < kChannels; ++c) sums[half][c].add(weights, pixels[half].channel(c));
      }
    }
    uint2* entry = ring_ + next_slot_ * kChannels * kWarpLanes;
    for (int c = 0; c < kChannels; ++c) {
      const Sums& upper = sums[0][c];
      const Sums& lower = sums[1][c];
      entry[c * kWarpLanes] = {pack_bytes(upper[0], upper[1], lower[0], lower[1]),
                               pack_bytes(upper[2], upper[3], lower[2], lower[3])};
    }
    next_slot_ = following(next_slot_);
  }

  /// Makes a tile of output rows from the last `slabs` that were filtered across.
  __device__ void filter_down(int tile, int slabs) {
    const uint2* table = lane_table_of<uint2>(job_.down, tile, lane_);
    int slot = next_slot_ - slabs + (next_slot_ < slabs ? ring_slabs_ : 0);
    Sums sums[kChannels];
#pragma unroll 1
    for (int step = 0; 2 * step < slabs; ++step) {
      // After an odd slab comes whatever the ring holds next, with no weight.
      const uint2* upper = ring_ + slot * kChannels * kWarpLanes;
      const uint2* lower = ring_ + following(slot) * kChannels * kWarpLanes;
      slot = following(following(slot));
      const Weights weights(table);
      for (int c = 0; c < kChannels; ++c) {
        const uint2 first = upper[c * kWarpLanes];
        const uint2 second = lower[c * kWarpLanes];
        sums[c].add(uint4{first.x, first.y, second.x, second.y}, weights);
      }
    }
    for (int row = 0; row < 2; ++row) store(tile * Down::kOutputs + lane_ % 4 * 2 + row, sums, row);
  }

 private:
  __device__ int following(int slot) const {
    return slot + 1 == ring_slabs_ ? 0 : slot + 1;
  }
  __device__ const std::uint8_t* row_at(int row) const {
    return source_ + std::int64_t{min(row, last_row_)} * pitch_;
  }

  /// Stores this lane's two pixels of row `y`, which are sums `row` and `row + 2`.
  __device__ void store(int y, const Sums (&sums)[kChannels], int row) const {
    if (y >= job_.down.axis.outputs || pixels_left_ < 1) return;
    std::uint8_t* out = destination_ + std::int64_t{y} * (job_.across.axis.outputs * kChannels);
    const auto sample = [&](int i) { return sums[i % kChannels][i / kChannels * 2 + row]; };
    if (pixels_left_ > 1 && reinterpret_cast<std::uintptr_t>(out) % 2 == 0) {
      for (int i = 0; i < kChannels; ++i)
        reinterpret_cast<std::uint16_t*>(out)[i] = pack_bytes(sample(2 * i), sample(2 * i + 1), 0, 0);
    } else {
      for (int i = 0; i < 2 * kChannels; ++i) {
        if (i < kChannels || pixels_left_ > 1) out[i] = pack_bytes(sample(i), 0, 0, 0);
      }
    }
  }

  const FusedJob& job_;
  int lane_;
  uint2* ring_;
  int ring_slabs_;
  int next_slot_ = 0;
  int last_row_;
  int pitch_;
  const uint4* weights_;
  int steps_;
  const std::uint8_t* source_;
  int bytes_left_;
  std::uint8_t* destination_;
  int pixels_left_;
};

template <int kChannels, bool kAligned>
__global__ void __launch_bounds__(kMostFusedWarps* kWarpLanes, kBlocksPerMultiprocessor)
    resample_fused(Grid<FusedJob> grid) {
  extern __shared__ uint2 rings[];
  // The job is copied, or its members would be read again after every store.
  const FusedJob job = job_of_block(grid);
  const unsigned block = blockIdx.x - job.first_block;
  const int warp = threadIdx.x / kWarpLanes;
  const int strip_index = block % job.block_columns * (blockDim.x / kWarpLanes) + warp;
  if (strip_index >= Across::tiles(job.across.axis)) return;
  const int first_tile = block / job.block_columns % job.bands * job.tiles_per_band;
  const int end_tile = min(first_tile + job.tiles_per_band, Down::tiles(job.down.axis));

  Strip<kChannels, kAligned> strip(job, block / job.block_columns / job.bands, strip_index,
                                   rings + warp * job.ring_slabs * kChannels * kWarpLanes);
  int next_slab = 0;
  for (int tile = first_tile; tile < end_tile; ++tile) {
    const math::Window span = Down::span(job.down.axis, tile);
    const int first_slab = span.first / kSlabRows;
    const int slabs = math::slabs_for(span.count);
    for (next_slab = max(next_slab, first_slab); next_slab < first_slab + slabs; ++next_slab)
      strip.filter_across(next_slab);
    strip.filter_down(tile, slabs);
  }
}

template <int kChannels>
Kernel fused_kernel(bool is_aligned) {
  return is_aligned ? resample_fused<kChannels, true> : resample_fused<kChannels, false>;
}

}  // namespace

cudaError_t launch(const Grid<TileTableJob>& grid, cudaStream_t stream) {
  fill_tile_tables<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<FusedJob>& grid, const FusedShape& shape, int shared_bytes,
                   cudaStream_t stream) {
  const std::array choices = {fused_kernel<1>, fused_kernel<2>, fused_kernel<3>, fused_kernel<4>};
  const auto kernel = choices[shape.channels - 1](shape.is_aligned);
  kernel<<<grid.blocks, shape.warps * kWarpLanes, shared_bytes, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
