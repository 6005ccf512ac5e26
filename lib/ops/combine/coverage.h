#pragma once

#include <optional>
#include <span>

#include "ops/align/overlap.h"

namespace warpline {

/// A picture of that size, and the matrix that lays it on a canvas.
struct PlacedPicture {
  Size size;
  Matrix matrix = translation(0, 0);
};

/// The pixels of a canvas that one picture covers.
class Coverage {
 public:
  /// The columns from `first` up to `end`. It is empty if they are equal.
  struct Span {
    std::int64_t first = 0;
    std::int64_t end = 0;
  };

  Coverage(Size canvas, const PlacedPicture& picture);

  /// It holds all those pixels, and has no size if there are none.
  const Box& box() const { return box_; }
  Span span_of(std::int64_t row) const;
  /// Returns a weight that is about 1 in the picture's middle, and falls evenly to nearly 0 at its edges.
  double feather_at(std::int64_t column, std::int64_t row) const;

 private:
  std::array<math::Vector3<double>, 4> edges_;
  Box box_;
};

/// Returns the least box that holds all the pictures, or nothing if one of them reaches the horizon.
std::optional<Box> box_around(std::span<const PlacedPicture> pictures);

/// Returns the largest box of the canvas that all the pictures cover, which has no size if there is none.
Box common_box(Size canvas, std::span<const PlacedPicture> pictures);

}  // namespace warpline
