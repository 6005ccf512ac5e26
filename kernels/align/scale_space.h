#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/common/portable.h"

// Describes the Gaussian pyramid of SIFT (Lowe, 2004).

namespace warpline::math {

/// A plane is a view of a gray picture of floats.
struct Plane {
  float* values;
  int width;
  int height;

  WARPLINE_PORTABLE float* row(int y) const { return values + std::int64_t{y} * width; }
  WARPLINE_PORTABLE float at(int x, int y) const { return row(y)[x]; }

  /// Tells whether the position lies at least `margin` inside the picture, so that `between` does not clamp
  /// it.
  WARPLINE_PORTABLE bool holds(float x, float y, float margin) const {
    return x >= margin && y >= margin && x + margin <= static_cast<float>(width - 1) &&
           y + margin <= static_cast<float>(height - 1);
  }

  /// Interpolates bilinearly, and repeats the last pixel beyond the edge. Both sides must be at least 2.
  WARPLINE_PORTABLE float between(float x, float y) const {
    x = x > 0 ? lesser(x, static_cast<float>(width - 1)) : 0;
    y = y > 0 ? lesser(y, static_cast<float>(height - 1)) : 0;
    const int left = lesser(static_cast<int>(x), width - 2);
    const int top = lesser(static_cast<int>(y), height - 2);
    const float* upper = row(top) + left;
    const float* lower = upper + width;
    const float right = x - static_cast<float>(left);
    const float above = upper[0] + (upper[1] - upper[0]) * right;
    const float below = lower[0] + (lower[1] - lower[0]) * right;
    return above + (below - above) * (y - static_cast<float>(top));
  }
};

/// Describes one Gaussian blur, across and down. The last pixel is repeated beyond the edge.
struct Blur {
  static constexpr int kMostRadius = 10;

  Plane from;
  float* to;
  /// Unless this is null, it receives the even pixels of the even rows as well.
  float* halved;
  int radius;
  /// The weights run from the centre outwards.
  float weights[kMostRadius + 1];

  /// The radius must be one that `visit_radius` has.
  static Blur of(const Plane& from, float* to, int radius, double variance) {
    Blur blur{from, to, nullptr, radius, {}};
    double total = 0;
    for (int i = -radius; i <= radius; ++i) total += std::exp(-0.5 * i * i / variance);
    for (int i = 0; i <= radius; ++i)
      blur.weights[i] = static_cast<float>(std::exp(-0.5 * i * i / variance) / total);
    return blur;
  }
};

/// Calls `visit(Count<radius>{})`, for the radii that ScaleSpace uses.
template <typename Visitor>
void visit_radius(int radius, Visitor&& visit) {
  radius <= 5   ? visit(Count<5>{})
  : radius == 6 ? visit(Count<6>{})
  : radius <= 8 ? visit(Count<8>{})
                : visit(Count<Blur::kMostRadius>{});
}

struct ScaleSpace {
  /// Extrema are sought in this many differences of each octave, which takes three more levels.
  static constexpr int kSteps = 3;
  static constexpr int kLevels = kSteps + 3;
  static constexpr int kMostOctaves = 8;
  static constexpr float kFirstSigma = 1.6F;
  /// Each square of this side keeps its strongest extremum in each step. That bounds their number, and gives
  /// them an order that owes nothing to timing.
  static constexpr int kCell = 8;

  Plane picture;
  /// A pixel of the first octave spans this many of the picture's. It is a power of two, from 1/2 up.
  float spacing;
  int width;
  int height;
  /// A picture that is too small to have features has no octaves.
  int octaves;
  float* levels;
  /// Each cell holds 0, or the `cell_key` of an extremum.
  std::uint32_t* cells;

  /// The first octave is the largest that has no more pixels than this. So small pictures are doubled, which
  /// finds finer features, and large ones cost no more than these.
  static constexpr double kMostPixels = 3.2e6;
  static constexpr int kLeastSide = 24;

  /// Returns the geometry for a picture of this size. Its pointers are still null.
  static ScaleSpace of(int picture_width, int picture_height) {
    ScaleSpace space{{nullptr, picture_width, picture_height}, 0.5F, 2 * picture_width, 2 * picture_height};
    for (; static_cast<double>(space.width) * space.height > kMostPixels; space.spacing *= 2) {
      space.width /= 2;
      space.height /= 2;
    }
    while (space.octaves < kMostOctaves && lesser(space.width, space.height) >> space.octaves >= kLeastSide)
      ++space.octaves;
    return space;
  }

  WARPLINE_PORTABLE int pixels_in(int octave) const { return (width >> octave) * (height >> octave); }
  WARPLINE_PORTABLE int cells_across(int octave) const { return ((width >> octave) + kCell - 1) / kCell; }
  WARPLINE_PORTABLE int cells_down(int octave) const { return ((height >> octave) + kCell - 1) / kCell; }

  WARPLINE_PORTABLE int floats_before(int octave) const {
    int count = 0;
    for (int o = 0; o < octave; ++o) count += kLevels * pixels_in(o);
    return count;
  }

  /// An octave's cells go by rows, with the steps of a square side by side.
  WARPLINE_PORTABLE int cells_before(int octave) const {
    int count = 0;
    for (int o = 0; o < octave; ++o) count += kSteps * cells_across(o) * cells_down(o);
    return count;
  }

  WARPLINE_PORTABLE Plane level(int octave, int number) const {
    return {levels + floats_before(octave) + number * pixels_in(octave), width >> octave, height >> octave};
  }

  /// Returns the plane that holds the picture at the first octave's size. It borrows the memory of the last
  /// level, which is not made until this plane has been used.
  WARPLINE_PORTABLE Plane unblurred() const { return level(0, kLevels - 1); }

  /// Returns a pixel of the picture at the first octave's size. A value that is not finite counts as 0.
  WARPLINE_PORTABLE float resampled(int x, int y) const {
    float value = 0;
    if (spacing < 1) {
      value = picture.between(0.5F * static_cast<float>(x) - 0.25F, 0.5F * static_cast<float>(y) - 0.25F);
    } else {
      const auto side = static_cast<int>(spacing);
      for (int j = 0; j < side; ++j) {
        for (int i = 0; i < side; ++i) value += picture.at(x * side + i, y * side + j);
      }
      value /= spacing * spacing;
    }
    return std::fabs(value) < INFINITY ? value : 0;
  }

  WARPLINE_PORTABLE float in_picture(float coordinate, int octave) const {
    return (coordinate * static_cast<float>(1 << octave) + 0.5F) * spacing - 0.5F;
  }

  /// Returns the blur that makes a level. The first level of a later octave comes from halving.
  Blur blur_for(int octave, int number) const {
    const auto sigma_of = [](int n) { return kFirstSigma * std::exp2(static_cast<double>(n) / kSteps); };
    // A picture is taken to come with a blur of half a pixel.
    const double before = number > 0 ? sigma_of(number - 1) : spacing < 1 ? 1 : 0.5;
    const double variance = sigma_of(number) * sigma_of(number) - before * before;
    constexpr int kRadii[kLevels] = {5, 5, 5, 6, 8, Blur::kMostRadius};
    Blur blur = Blur::of(number > 0 ? level(octave, number - 1) : unblurred(), level(octave, number).values,
                         kRadii[number], variance);
    if (number == kSteps && octave + 1 < octaves) blur.halved = level(octave + 1, 0).values;
    return blur;
  }
};

}  // namespace warpline::math
