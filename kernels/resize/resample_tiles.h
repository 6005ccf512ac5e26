#pragma once

#include <cstdint>

#include "kernels/resize/resample.h"

// Bytes are resampled by exact integer matrix products, in the register layout of the tensor cores'
// mma.m16n8k32 (PTX ISA, "Matrix Fragments for mma.m16n8k32"). A weight is split into three bytes, the
// top one signed, and each byte has a product of its own.
//
//   across:  [16 output columns x 32 source columns] weights  *  [32 source columns x 8 rows] pixels
//   down:    [16 output columns x 32 source rows] results     *  [32 source rows x 8 output rows] weights
//
// The order within a sum is free, and so is the order of the outputs. They are chosen so that a lane
// reads 8 adjacent pixels, the first product's results are the second's operand just as they lie in the
// registers, and a lane ends with 2 adjacent pixels. Below, lane = 4 * group + member.

namespace warpline::math {

inline constexpr int kWarpLanes = 32;
inline constexpr int kWeightBytes = 3;
/// One product covers this many source positions.
inline constexpr int kStepLength = 32;
/// This many source rows are filtered across together. They are half a step of the pass down.
inline constexpr int kSlabRows = 16;

enum class Pass { across, down };

template <Pass kPass>
struct Tiling {
  static constexpr bool kAcross = kPass == Pass::across;
  /// A tile has this many outputs.
  static constexpr int kOutputs = kAcross ? 16 : 8;
  /// A tile's source range starts at a multiple of this.
  static constexpr int kAlignment = kAcross ? 8 : kSlabRows;
  /// A lane holds this many words of weights for one product.
  static constexpr int kWords = kAcross ? 4 : 2;

  static WARPLINE_PORTABLE int tiles(const Axis& axis) { return (axis.outputs + kOutputs - 1) / kOutputs; }

  /// Returns the source range of a tile.
  static WARPLINE_PORTABLE Window span(const Axis& axis, int tile) {
    const int first = axis.windows[tile * kOutputs].first / kAlignment * kAlignment;
    const int last_output = lesser((tile + 1) * kOutputs, axis.outputs) - 1;
    return {first, axis.windows[last_output].end() - first};
  }

  /// Returns which of the tile's outputs a word of weights serves.
  static WARPLINE_PORTABLE int output_of(int lane, int word) {
    return kAcross ? lane / 4 * 2 + word % 2 : lane / 4;
  }

  /// Returns which of the step's source positions a byte of that word weighs.
  static WARPLINE_PORTABLE int position_of(int lane, int word, int byte) {
    const int member = lane % 4;
    return kAcross ? member * 8 + word / 2 * 4 + byte
                   : word * kSlabRows + byte / 2 * 8 + member * 2 + byte % 2;
  }

  /// Returns entry `index` of the table [tile][step][byte of the weight][lane][word], with `steps` for every
  /// tile.
  static WARPLINE_PORTABLE std::uint32_t table_word(const Axis& axis, int steps, std::int64_t index) {
    const int word = static_cast<int>(index % kWords);
    const int lane = static_cast<int>(index / kWords % kWarpLanes);
    const std::int64_t product = index / (std::int64_t{kWords} * kWarpLanes);
    const int part = static_cast<int>(product % kWeightBytes);
    const int step = static_cast<int>(product / kWeightBytes % steps);
    const int tile = static_cast<int>(product / kWeightBytes / steps);
    const int output = tile * kOutputs + output_of(lane, word);
    if (output >= axis.outputs) return 0;
    const Window window = axis.windows[output];
    const int origin = span(axis, tile).first + step * kStepLength;
    std::uint32_t packed = 0;
    for (int byte = 0; byte < 4; ++byte) {
      const int tap = origin + position_of(lane, word, byte) - window.first;
      if (tap < 0 || tap >= window.count) continue;
      const auto weight = static_cast<std::uint32_t>(axis.weights_of<std::int32_t>(output)[tap]);
      packed |= ((weight >> (8 * part)) & 0xFFU) << (8 * byte);
    }
    return packed;
  }

  static WARPLINE_PORTABLE std::int64_t table_words(const Axis& axis, int steps) {
    return std::int64_t{tiles(axis)} * steps * kWeightBytes * kWarpLanes * kWords;
  }

  /// Returns the longest source range of any tile.
  static WARPLINE_PORTABLE int longest_span(const Axis& axis) {
    int longest = 0;
    for (int tile = 0; tile < tiles(axis); ++tile) longest = greater(longest, span(axis, tile).count);
    return longest;
  }
};

/// Returns how many products cover `length` source positions.
WARPLINE_PORTABLE int steps_for(int length) {
  return (length + kStepLength - 1) / kStepLength;
}

WARPLINE_PORTABLE int slabs_for(int rows) {
  return (rows + kSlabRows - 1) / kSlabRows;
}

}  // namespace warpline::math
