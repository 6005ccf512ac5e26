#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/palette.h"
#include "warpline/dct.h"
#include "warpline/warp.h"

// Annotations are what is known of an array besides its layout. A file declares them, each step passes them
// on or changes them, and the output format stores as many of them as it can.

namespace warpline {

/// A resolution is the pixels per inch along each axis. Where a file names no unit, only their ratio counts.
struct Resolution {
  double x = 1;
  double y = 1;
  bool has_unit = true;

  /// Returns the resolution of the same picture with that many times the pixels.
  Resolution scaled(double across, double down) const { return {x * across, y * down, has_unit}; }
  Resolution transposed() const { return {y, x, has_unit}; }
};

struct ValueRange {
  double low = 0;
  double high = 0;
};

/// Tells what stands for white among floats, where their layout does not tell.
enum class White {
  unknown,
  /// White is 255 or 65535, because the floats came from samples of that depth.
  u8,
  u16,
  /// White is 1, as in a float image.
  one,
  /// White is 1, and the samples are in linear light.
  linear,
};

/// Records what the inverse of a forward transform needs to know of it.
struct TransformNote {
  enum class Kind { dct, polar, unwrap };

  Kind kind = Kind::dct;
  /// This is the white of the samples that were transformed.
  White white = White::unknown;
  /// This is `Layout::extra_bands` of the samples that were transformed.
  int extra_bands = 0;

  // These members are for `dct`, and mean what they do in DctOptions. The axes count from 0, and are those
  // that were transformed.
  int type = 2;
  Norm norm = Norm::ortho;
  std::vector<Basis> bases = {Basis::cos};
  std::vector<int> axes;
  /// This is true if an inverse that is given no axes would choose the same ones.
  bool has_default_axes = true;
  std::int64_t block = 0;

  // This member is for `polar`.
  bool in_degrees = false;

  // These members are for `unwrap`, and mean what they do in UnwrapOptions.
  std::optional<Point> center;
  std::optional<double> radius;
  bool log = false;

  /// Tells whether an inverse that knows none of this gives the same result.
  bool is_assumed() const {
    return white <= White::u8 && extra_bands == 0 && type == 2 && norm == Norm::ortho && has_default_axes &&
           block == 0 && std::ranges::count(bases, Basis::sin) == 0 && !in_degrees && !center && !radius &&
           !log;
  }
};

/// Returns the red, green and blue, from 0 to 1, that show an sRGB colour in a picture's own encoding.
using ColorEncoding = std::function<std::array<double, 3>(Color)>;

struct Annotations {
  std::optional<Resolution> resolution;
  /// A sample with this value has no data. The value may be NaN.
  std::optional<double> nodata;
  /// The range is set if the file says that its samples take fewer values than their type has.
  std::optional<ValueRange> range;
  White white = White::unknown;
  /// The encoding is set if the samples are PQ or HLG, whose full scale is far brighter than white.
  ColorEncoding encoding;
  /// The palette is set if the samples are indices into it.
  std::shared_ptr<const Palette> palette;
  /// These forward transforms have not been undone yet. The latest comes last.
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
