#pragma once

#include "kernels/common/element.h"
#include "kernels/common/grid.h"

namespace warpline::kernels {

/// Numbers the tiles of a job's pictures, by rows and one picture after another. A block takes one tile.
class PictureTiles {
 public:
  struct Tile {
    int column;
    int row;
    std::int64_t picture;
  };

  static PictureTiles of(int width, int height, int tile_width, int tile_height) {
    PictureTiles tiles;
    tiles.across_ = math::SmallDivisor::of((width - 1) / tile_width + 1);
    tiles.down_ = math::SmallDivisor::of((height - 1) / tile_height + 1);
    return tiles;
  }

  /// Returns the number of tiles in one picture.
  std::int64_t count() const { return std::int64_t{across_.value} * down_.value; }

  WARPLINE_PORTABLE Tile at(unsigned number) const {
    const auto [of_all_rows, column] = across_.divide(number);
    const auto [picture, row] = down_.divide(of_all_rows);
    return {static_cast<int>(column), static_cast<int>(row), picture};
  }

 private:
  math::SmallDivisor across_;
  math::SmallDivisor down_;
};

}  // namespace warpline::kernels
