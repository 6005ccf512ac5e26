#pragma once

#include <cstdint>

#include "kernels/common/element.h"
#include "kernels/common/grid.h"
#include "kernels/tensor/argmax.h"

namespace warpline::kernels {

/// Cuts an array of (outers, length, inners) into tiles that a block holds in shared memory, where it works
/// on their lines along the middle axis. A tile is several whole slabs, or some rows and columns of one.
struct LineTiles {
  static constexpr int kElementsPerThread = 16;
  static constexpr int kElements = kElementsPerThread * kBlockThreads;

  math::Reduction reduction;
  int slabs;
  int rows;
  /// These are all the inners, or else a power of two.
  int columns;
  /// A line is cut into this many tiles, and a row into `strips`.
  unsigned segments;
  unsigned strips;

  static LineTiles of(const math::Reduction& reduction) {
    // A row of a tile is then at least one cache line of f32.
    constexpr int kLeastColumns = 32;
    const auto [outers, length, inners] = reduction;
    if (length * inners <= kElements) {
      return {reduction,
              static_cast<int>(kElements / (length * inners)),
              static_cast<int>(length),
              static_cast<int>(inners),
              1,
              1};
    }
    std::int64_t columns = math::lesser<std::int64_t>(inners, kLeastColumns);
    while (2 * columns * length <= kElements) columns *= 2;
    const std::int64_t segments = (length - 1) / (kElements / columns) + 1;
    return {reduction,
            1,
            static_cast<int>((length - 1) / segments + 1),
            static_cast<int>(columns),
            static_cast<unsigned>(segments),
            static_cast<unsigned>((inners - 1) / columns + 1)};
  }

  std::int64_t count() const { return ((reduction.outers - 1) / slabs + 1) * segments * strips; }
};

}  // namespace warpline::kernels
