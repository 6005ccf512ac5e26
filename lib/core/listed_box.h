#pragma once

#include <array>
#include <cstddef>

namespace warpline {

/// A box as a row of a table gives it, unchecked.
struct ListedBox {
  /// x1, y1, x2 and y2. A cell that holds no number gives NaN.
  std::array<double, 4> edges;
  /// Lines are counted from 1.
  std::size_t line;
};

}  // namespace warpline
