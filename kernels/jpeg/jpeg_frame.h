#pragma once

#include <cstdint>

#include "kernels/common/bits.h"
#include "kernels/common/stages.h"

namespace warpline::math::jpeg {

/// A block is known by its component, its MCU, and its number among that component's blocks in the MCU.
struct Block {
  int component;
  int mcu;
  int part;
};

/// A frame tells how a picture is cut into blocks. Arrays with an entry for each block are in the order of
/// **slots**: a component after another, each in the order of the scan. The **planes** of samples follow one
/// another too, and are padded to whole MCUs.
struct Frame {
  int width, height;
  /// A frame has 1 or 3 components.
  int components;
  /// A component has 1 or 2 blocks each way in an MCU.
  int luma_across, luma_down, chroma_across, chroma_down;
  int mcus_across, mcus;
  /// A decoder gives only the pixels from `left` and `top` on, and before `right` and `bottom`.
  int left, top, right, bottom;

  WARPLINE_PORTABLE int across(int component) const { return component == 0 ? luma_across : chroma_across; }
  WARPLINE_PORTABLE int down(int component) const { return component == 0 ? luma_down : chroma_down; }
  WARPLINE_PORTABLE int parts(int component) const { return across(component) * down(component); }
  WARPLINE_PORTABLE int parts_before(int component) const {
    return component == 0 ? 0 : parts(0) + (component - 1) * parts(1);
  }
  WARPLINE_PORTABLE int blocks_per_mcu() const { return parts_before(components); }
  WARPLINE_PORTABLE int blocks() const { return mcus * blocks_per_mcu(); }
  WARPLINE_PORTABLE bool halves_width() const { return chroma_across < luma_across; }
  WARPLINE_PORTABLE bool halves_height() const { return chroma_down < luma_down; }
  WARPLINE_PORTABLE int chroma_width() const { return halves_width() ? (width + 1) / 2 : width; }
  WARPLINE_PORTABLE int chroma_height() const { return halves_height() ? (height + 1) / 2 : height; }

  /// These count a component's blocks that hold pixels, without those that only pad an MCU.
  WARPLINE_PORTABLE int blocks_across(int component) const {
    return groups_of(component == 0 ? width : chroma_width(), 8);
  }
  WARPLINE_PORTABLE int blocks_down(int component) const {
    return groups_of(component == 0 ? height : chroma_height(), 8);
  }

  /// Returns the component of the block at `place` in any MCU.
  WARPLINE_PORTABLE int component_at(int place) const {
    return (place >= parts_before(1) ? 1 : 0) + (place >= parts_before(2) ? 1 : 0);
  }

  WARPLINE_PORTABLE int first_slot(int component) const { return mcus * parts_before(component); }
  WARPLINE_PORTABLE int slot_of(Block block) const {
    return first_slot(block.component) + block.mcu * parts(block.component) + block.part;
  }

  WARPLINE_PORTABLE Block block_in_slot(int slot) const {
    const int component = (slot >= first_slot(1) ? 1 : 0) + (slot >= first_slot(2) ? 1 : 0);
    const int index = slot - first_slot(component);
    return {component, index / parts(component), index % parts(component)};
  }

  WARPLINE_PORTABLE Block block_at(int mcu, int place) const {
    const int component = component_at(place);
    return {component, mcu, place - parts_before(component)};
  }

  /// These return the position of the block's first sample in its plane.
  WARPLINE_PORTABLE int left_of(Block block) const {
    return 8 * (block.mcu % mcus_across * across(block.component) + block.part % across(block.component));
  }
  WARPLINE_PORTABLE int top_of(Block block) const {
    return 8 * (block.mcu / mcus_across * down(block.component) + block.part / across(block.component));
  }

  /// Tells whether any pixel that a decoder gives depends on the block. Enlarging the chroma reaches 2 pixels
  /// beyond them.
  WARPLINE_PORTABLE bool is_wanted(Block block) const {
    const int x = block.mcu % mcus_across * 8 * luma_across;
    const int y = block.mcu / mcus_across * 8 * luma_down;
    return x < right + 2 && x + 8 * luma_across > left - 2 && y < bottom + 2 && y + 8 * luma_down > top - 2;
  }

  WARPLINE_PORTABLE int pitch(int component) const { return 8 * mcus_across * across(component); }
  /// Returns a sample's offset from the start of the planes.
  WARPLINE_PORTABLE std::int64_t offset_of(int component, int x, int y) const {
    return std::int64_t{64} * first_slot(component) + std::int64_t{y} * pitch(component) + x;
  }
};

/// Returns where the coefficient at `index` of the zigzag order lies, row by row. It costs nothing for a
/// constant index.
WARPLINE_PORTABLE int unzigzag(int index) {
  constexpr std::uint8_t kPlaces[64] = {0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,
                                        12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6,  7,  14, 21, 28,
                                        35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,
                                        58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};
  return kPlaces[index];
}

WARPLINE_PORTABLE int clamp_sample(int value) {
  return lesser(greater(value, 0), 255);
}

}  // namespace warpline::math::jpeg
