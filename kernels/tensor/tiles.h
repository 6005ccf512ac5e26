#pragma once

#include <cstdint>

#include "kernels/common/element.h"
#include "kernels/common/grid.h"
#include "kernels/tensor/argmax.h"

// Two ways to share an array of (outers, length, inners) among blocks that work on its lines along the middle
// axis. In both, a team of threads takes a line, and no member gets more than 32 of its elements.

namespace warpline::kernels {

/// A tile is a few whole slabs of length x inners, which a block copies to shared memory.
struct SlabTiles {
  static constexpr int kElementsPerThread = 16;
  static constexpr int kElements = kElementsPerThread * kBlockThreads;

  std::int64_t outers;
  int length;
  int inners;
  int slabs;

  static bool suit(const math::Reduction& shape) { return shape.length * shape.inners <= kElements / 2; }

  static SlabTiles of(const math::Reduction& shape) {
    return {shape.outers, static_cast<int>(shape.length), static_cast<int>(shape.inners),
            static_cast<int>(kElements / (shape.length * shape.inners))};
  }

  std::int64_t count() const { return (outers - 1) / slabs + 1; }
};

/// A tile is some rows and columns of one slab, or a few whole lines, which a block holds in its registers.
struct ColumnTiles {
  static constexpr int kMostRows = 32;
  /// Where lines are no longer than this, a thread takes `kShortLines` of them, so that it has enough to
  /// load.
  static constexpr int kShortRows = 4;
  static constexpr int kShortLines = 4;

  math::Reduction shape;
  /// This many threads lie side by side, each on a column of its own. It is a power of two.
  int width;
  int rows;
  /// A line is cut into this many tiles, and a row into `strips`.
  unsigned segments;
  unsigned strips;
  /// A tile has this many slabs, which is a power of two.
  int slabs = 1;

  /// Gives tiles of several lines that each lie in one piece, and have at most `kMostRows * kBlockThreads`
  /// elements.
  static ColumnTiles of_lines(const math::Reduction& shape) {
    // A team then reads 16 bytes of f32 at a time, at least.
    int team = 4;
    while (team * kMostRows < shape.length) team *= 2;
    return {shape, 1, static_cast<int>(shape.length), 1, 1, kBlockThreads / team};
  }

  /// The shape must be one that SlabTiles do not suit.
  static ColumnTiles of(const math::Reduction& shape) {
    constexpr int kElements = kMostRows * kBlockThreads;
    // A warp reads a whole cache line of a row if it can, and a block is wider if it still holds whole lines.
    int width = 1;
    while (width < shape.inners && width < kBlockThreads &&
           (width < 32 || 2 * width * shape.length <= kElements))
      width *= 2;
    const std::int64_t segments = (shape.length - 1) / (kElements / width) + 1;
    ColumnTiles tiles{shape, width, static_cast<int>((shape.length - 1) / segments + 1),
                      static_cast<unsigned>(segments), 0};
    tiles.strips =
        static_cast<unsigned>((shape.inners - 1) / (tiles.are_short() ? kShortLines * width : width) + 1);
    return tiles;
  }

  bool are_short() const { return shape.length <= kShortRows; }
  std::int64_t count() const { return ((shape.outers - 1) / slabs + 1) * segments * strips; }
};

}  // namespace warpline::kernels
