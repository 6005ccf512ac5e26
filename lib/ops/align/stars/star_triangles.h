#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/align/stars.h"
#include "ops/align/overlap.h"

namespace warpline {

using Stars = std::span<const math::Star>;

inline Point position_of(const math::Star& star) {
  return {star.x, star.y};
}

/// Finds the star at a position.
class StarIndex {
 public:
  /// The stars must outlive it, and lie in a picture of that size.
  StarIndex(Stars stars, Size size);

  /// Returns the index of the nearest star within the radius, or -1.
  int nearest(Point point, double radius) const;

 private:
  Stars stars_;
  double per_cell_;
  int across_;
  int down_;
  /// The stars of a cell are a list, which -1 ends.
  std::vector<int> first_;
  std::vector<int> next_;
};

/// Calls `visit` with the similarity for each triangle of neighbours among `own` that has the shape of one
/// among `theirs` (Beroiz, Cabral and Sanchez, 2020), and with the indices among `own` of other stars nearby.
/// No mirror image is matched. It stops once `visit` returns false.
void match_triangles(Stars own, Stars theirs,
                     const std::function<bool(const Matrix&, std::span<const int> nearby)>& visit);

}  // namespace warpline
