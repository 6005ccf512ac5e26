#pragma once

#include "kernels/resize/mma.cuh"
#include "kernels/resize/resample_tiles.h"

namespace warpline::kernels {

/// Holds one step's weights, as this lane holds them: uint4 for the pass across, uint2 for the pass down.
template <typename Fragment>
struct Weights {
  Fragment bytes[math::kWeightBytes];

  /// A step's weights take this many fragments of the table.
  static constexpr int kPitch = math::kWeightBytes * math::kWarpLanes;

  __device__ static Weights at(const Fragment* lane_table) {
    Weights weights;
    for (int part = 0; part < math::kWeightBytes; ++part)
      weights.bytes[part] = __ldg(lane_table + part * math::kWarpLanes);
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

}  // namespace warpline::kernels
