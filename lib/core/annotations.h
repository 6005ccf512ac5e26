#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/palette.h"
#include "warpline/dct.h"
#include "warpline/warp.h"

// What is known of an array besides its layout. A file declares it, each step passes it on or changes it, and
// the output format stores as much of it as it can.

namespace warpline {

/// Pixels per inch along each axis; or, where a file names no unit, only their ratio.
struct Resolution {
  double x = 1;
  double y = 1;
  bool has_unit = true;

  /// Of the same picture with that many times the pixels.
  Resolution scaled(double across, double down) const { return {x * across, y * down, has_unit}; }
  Resolution transposed() const { return {y, x, has_unit}; }
};

struct ValueRange {
  double low = 0;
  double high = 0;
};

/// What stands for white among floats, where their layout does not tell.
enum class White {
  unknown,
  /// 255 and 65535: the floats came from samples of that depth.
  u8,
  u16,
  /// 1, as in a float image.
  one,
  /// 1, in linear light.
  linear,
};

/// What the inverse of a forward transform needs to know of it.
struct TransformNote {
  enum class Kind { dct, polar, unwrap };

  Kind kind = Kind::dct;
  /// Of the samples that were transformed.
  White white = White::unknown;
  /// As in their Layout.
  int extra_bands = 0;

  // For `dct`, as in DctOptions. The axes count from 0, and are those that were transformed.
  int type = 2;
  Norm norm = Norm::ortho;
  std::vector<Basis> bases = {Basis::cos};
  std::vector<int> axes;
  /// An inverse with no `--axes` would choose the same ones.
  bool has_default_axes = true;
  std::int64_t block = 0;

  // For `polar`.
  bool in_degrees = false;

  // For `unwrap`, as in UnwrapOptions.
  std::optional<Point> center;
  std::optional<double> radius;
  bool log = false;

  /// Whether an inverse that knows none of this gives the same result.
  bool is_assumed() const {
    return white <= White::u8 && extra_bands == 0 && type == 2 && norm == Norm::ortho && has_default_axes &&
           block == 0 && std::ranges::count(bases, Basis::sin) == 0 && !in_degrees && !center && !radius &&
           !log;
  }
};

struct Annotations {
  std::optional<Resolution> resolution;
  /// The value of a sample that has no data. It may be NaN.
  std::optional<double> nodata;
  /// The values that the samples can take, if the file says that those are fewer than their type has.
  std::optional<ValueRange> range;
  White white = White::unknown;
  /// Set if the samples are indices into it.
  std::shared_ptr<const Palette> palette;
  /// The forward transforms that have not been undone, the latest last.
  std::vector<TransformNote> transforms;

  /// Removes and returns the latest transform if it is of that kind; else returns one with default options.
  TransformNote undo(TransformNote::Kind kind) {
    if (transforms.empty() || transforms.back().kind != kind) return {kind};
    TransformNote note = std::move(transforms.back());
    transforms.pop_back();
    return note;
  }
};

}  // namespace warpline
