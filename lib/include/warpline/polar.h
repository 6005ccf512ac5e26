#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpline/array.h"
#include "warpline/field.h"
#include "warpline/warp.h"

#pragma GCC visibility push(default)
namespace warpline {

enum class PolarMode { values, gradient, spectrum };
enum class PolarPart { magnitude, angle };

/// Magnitudes and angles; see docs/polar.md.
struct PolarOptions {
  /// If this is unset, an image gets `gradient` unless it is inverted or has a second array, and all else
  /// gets `values`.
  std::optional<PolarMode> mode;
  bool inverse = false;
  AngleFormat angles;
  /// With `inverse`, this says that the input is angles alone.
  bool unit = false;
  /// Two results, in place of one that ends in an axis of 2.
  bool planar = false;
  std::optional<PolarPart> only;
  /// A batch also writes a picture of the result.
  bool preview = false;
  /// In a batch, this names the file or folder with y, or with the angles.
  std::string with;
  /// The colour that shows through the alpha which a gradient drops.
  Color background = kDefaultBackground;
};

/// Unwrapping maps a disc of a picture to angle down the rows and radius along them, on `cv2.warpPolar`'s
/// grid.
struct UnwrapOptions {
  bool inverse = false;
  /// The disc's centre and radius. If unset, they are the picture's middle and half its shorter side.
  std::optional<Point> center;
  std::optional<double> radius;
  /// The result's size, or 0 for the default.
  std::int64_t width = 0;
  std::int64_t height = 0;
  bool log = false;
  WarpOptions warp;
};

// These work on the calling thread, and throw UsageError for the options and InputError for the data.

/// `second` is y, or the angles, where `input` is not pairs.
std::vector<Array> polar(const ArrayView& input, const PolarOptions& options,
                         const std::optional<ArrayView>& second = std::nullopt);
Array unwrap(const ArrayView& input, const UnwrapOptions& options);

}  // namespace warpline
#pragma GCC visibility pop
