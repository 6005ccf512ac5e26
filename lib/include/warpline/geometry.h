#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "warpline/array.h"
#include "warpline/warp.h"

// Cropping, turning and mirroring; see docs/crop.md and docs/rotate.md.

#pragma GCC visibility push(default)
namespace warpline {

struct CropOptions {
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// The top left pixel, in whole numbers. If it is unset, the box is centred.
  std::optional<Point> at;
  /// In a batch, this may name a table with each input's boxes, in place of a size.
  std::string boxes;
  /// Pads a box that leaves the picture. With the default, such a box is an error.
  Color background = kDefaultBackground;
};

enum class Flip { none, horizontal, vertical };

struct RotateOptions {
  /// In degrees, anticlockwise. A multiple of 90 only moves pixels.
  double angle = 0;
  /// It comes after the turn. A horizontal flip exchanges left and right.
  Flip flip = Flip::none;
  WarpOptions warp;
};

// These work on the calling thread, and throw UsageError for the options and InputError for the data.

Array crop(const ArrayView& input, const CropOptions& options);
Array rotate(const ArrayView& input, const RotateOptions& options);

}  // namespace warpline
#pragma GCC visibility pop
