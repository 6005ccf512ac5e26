#pragma once

#include "kernels/common/portable.h"

namespace warpline::math {

/// Mirrors an index from -1 to `length` about the edge pixels, as OpenCV's filters do by default. Any index
/// beyond that gives one that is merely valid.
WARPLINE_PORTABLE int mirrored(int index, int length) {
  return greater(index < 0 ? lesser(1, length - 1) : index < length ? index : length - 2, 0);
}

}  // namespace warpline::math
