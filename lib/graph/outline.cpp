#include "graph/outline.h"

#include <algorithm>

namespace warpline {

bool Lengths::narrow(Lengths other) {
  least = std::max(least, other.least);
  most = std::min(most, other.most);
  return least <= most;
}

std::optional<int> Outline::find_axis(int axis) const {
  if (axis < -rank() || axis >= rank()) return std::nullopt;
  return axis < 0 ? axis + rank() : axis;
}

bool Outline::narrow_to_picture() {
  return !is_complex && rank() >= 2 && rank() <= 4 && (rank() == 2 || shape.back().narrow({1, 4})) &&
         shape[height_axis()].narrow(Lengths::from(1)) && shape[height_axis() + 1].narrow(Lengths::from(1));
}

bool Outline::narrow_last_axis(std::int64_t length) {
  return rank() > 0 && shape.back().narrow(Lengths::exactly(length));
}

bool Outline::narrow_to(const Shape& known) {
  if (shape.size() != known.size()) return false;
  for (std::size_t axis = 0; axis < known.size(); ++axis) {
    if (!shape[axis].narrow(Lengths::exactly(known[axis]))) return false;
  }
  return true;
}

Outlines any_array() {
  constexpr std::size_t kMostAxesInNumpy = 64;
  Outlines all;
  for (std::size_t rank = 0; rank <= kMostAxesInNumpy; ++rank)
    all.insert({{std::vector<Lengths>(rank), false}, {std::vector<Lengths>(rank), true}});
  return all;
}

Outlines resized(Outline picture, Lengths width, Lengths height, bool may_gain_alpha) {
  picture.shape[picture.height_axis()] = height;
  picture.shape[picture.height_axis() + 1] = width;
  Outlines results = {picture};
  if (may_gain_alpha) {
    if (picture.rank() == 2) picture.shape.emplace_back();
    picture.shape.back() = {2, 4};
    results.insert(picture);
  }
  return results;
}

}  // namespace warpline
