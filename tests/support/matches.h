#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "warpline/homography.h"

namespace warpline::test {

inline constexpr Homography kTrueHomography = {0.9, 0.1, 30, -0.15, 1.05, 20, 1e-4, -5e-5, 1};

inline Point mapped(const Homography& h, double x, double y) {
  const double w = h[6] * x + h[7] * y + h[8];
  return {(h[0] * x + h[1] * y + h[2]) / w, (h[3] * x + h[4] * y + h[5]) / w};
}

/// Rows of x1, y1, x2, y2 over 1000x800, with that share of them true to within noise of half a pixel.
inline std::vector<double> synthetic_matches(std::mt19937& random, int count, double inlier_share) {
  std::uniform_real_distribution<double> unit;
  std::normal_distribution<double> noise(0, 0.5);
  std::vector<double> rows;
  for (int i = 0; i < count; ++i) {
    const Point from{1000 * unit(random), 800 * unit(random)};
    const bool is_inlier = std::ceil((i + 1) * inlier_share) > std::ceil(i * inlier_share);
    const Point to =
        is_inlier ? mapped(kTrueHomography, from.x, from.y) : Point{1000 * unit(random), 800 * unit(random)};
    rows.insert(rows.end(), {from.x, from.y, to.x + noise(random), to.y + noise(random)});
  }
  return rows;
}

inline ArrayView table_of(const std::vector<double>& rows) {
  return {{ElementType::f64, {std::ssize(rows) / 4, 4}}, rows.data()};
}

/// Whether the fit is reliable, and within `pixels` of the truth near the corners.
inline bool is_true(const HomographyFit& fit, double pixels) {
  bool is_near = fit.matrix.has_value();
  for (int corner = 0; is_near && corner < 4; ++corner) {
    const Point at{corner % 2 == 0 ? 100.0 : 900.0, corner < 2 ? 100.0 : 700.0};
    const Point found = mapped(fit.matrix.value_or(Homography()), at.x, at.y);
    const Point expected = mapped(kTrueHomography, at.x, at.y);
    is_near = std::hypot(found.x - expected.x, found.y - expected.y) < pixels;
  }
  return is_near;
}

}  // namespace warpline::test
