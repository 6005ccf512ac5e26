#pragma once

#include <compare>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/layout.h"

// A step states its shape rules once, on outlines. The outline of a real array has exact lengths. Before any
// file is read, outlines with ranges of lengths stand for every array that could reach the step. They may
// allow shapes that cannot occur, but never leave out one that can, so a chain that has no outline left
// cannot work on any input.

namespace warpline {

/// The lengths that an axis may have.
struct Lengths {
  std::int64_t least = 0;
  std::int64_t most = INT64_MAX;

  static Lengths exactly(std::int64_t length) { return {length, length}; }
  static Lengths from(std::int64_t least) { return {least, INT64_MAX}; }
  /// Keeps the lengths that are in `other` too. If none is, it changes nothing and returns false.
  bool narrow(Lengths other);

  auto operator<=>(const Lengths&) const = default;
};

/// The arrays of one rank whose lengths lie within ranges.
struct Outline {
  /// Before any file is read, f32 stands for every real type and c64 for both complex ones.
  ElementType type = ElementType::f32;
  std::vector<Lengths> shape;
  /// This means what it does in a Layout.
  bool is_image = false;

  static Outline of(const Layout& layout);
  /// The smallest of the arrays, which is the only one where the lengths are exact.
  Layout layout() const;
  /// The same, for the rearranged elements of `source`. An image keeps what its channels and floats mean.
  Layout layout_like(const Layout& source) const;

  int rank() const { return static_cast<int>(shape.size()); }
  /// The axis of a picture's height. That of its width is the next.
  int height_axis() const { return rank() == 4 ? 1 : 0; }
  /// Returns the index of NumPy's `axis`. If there is no such axis it fails the input, naming `option`.
  int require_axis(int axis, std::string_view option) const;
  /// Keeps the real pictures that have pixels, and fails the input if there are none.
  void require_picture();

  // These keep the arrays that pass `is_picture`, that end in an axis of `length`, or that have the shape
  // `known`. They return false if there are none.
  bool narrow_to_picture();
  bool narrow_last_axis(std::int64_t length);
  bool narrow_to(const Shape& known);

  auto operator<=>(const Outline&) const = default;
};

/// Writes the shape of `Outline::layout`, for a message.
std::string to_string(const Outline& outline);

/// Returns `picture` at another size. An image that is laid on a transparent fill gains alpha if it has none.
Outline resized(Outline picture, Lengths width, Lengths height, bool has_transparent_fill);

using Outlines = std::set<Outline>;

/// Outlines that cover every array and every image.
Outlines any_array();

}  // namespace warpline
