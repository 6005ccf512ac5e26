#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "warpline/array.h"

// What can be told of a chain's values before any file is read. An outline may allow shapes that cannot
// occur, but never leaves out one that can: so a chain with no outline left cannot work on any input.

namespace warpline {

/// The lengths that an axis may have.
struct Lengths {
  std::int64_t least = 0;
  std::int64_t most = INT64_MAX;

  static Lengths exactly(std::int64_t length) { return {length, length}; }
  static Lengths from(std::int64_t least) { return {least, INT64_MAX}; }
  /// Keeps those that are in `other` too. False if none is.
  bool narrow(Lengths other);

  auto operator<=>(const Lengths&) const = default;
};

struct Outline {
  std::vector<Lengths> shape;
  bool is_complex = false;

  int rank() const { return static_cast<int>(shape.size()); }
  /// Of a picture; the width's is the next.
  int height_axis() const { return rank() == 4 ? 1 : 0; }
  /// The index of NumPy's `axis`, if there is such an axis.
  std::optional<int> find_axis(int axis) const;
  /// These keep the shapes that are pictures, end in an axis of `length`, or are `known`. False if none does.
  bool narrow_to_picture();
  bool narrow_last_axis(std::int64_t length);
  bool narrow_to(const Shape& known);

  auto operator<=>(const Outline&) const = default;
};

using Outlines = std::set<Outline>;

/// Every array.
Outlines any_array();

/// `picture` at another size, and if it `may_gain_alpha` also with a channel more.
Outlines resized(Outline picture, Lengths width, Lengths height, bool may_gain_alpha);

}  // namespace warpline
