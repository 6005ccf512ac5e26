#include "ops/resize/weights.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/error.h"

// Equal bits need Pillow's order of floating-point operations, so none of the expressions here may be
// rearranged.

namespace warpline {
namespace {

double sinc(double x) {
  if (x == 0) return 1;
  const double angle = x * std::numbers::pi;
  return std::sin(angle) / angle;
}

double lanczos(double x) {
  return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

/// Keys' cubic with a = -0.5.
double bicubic(double x) {
  constexpr double kA = -0.5;
  const double distance = std::abs(x);
  if (distance < 1) return ((kA + 2) * distance - (kA + 3)) * distance * distance + 1;
  return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * kA : 0;
}

double bilinear(double x) {
  return std::max(0.0, 1 - std::abs(x));
}

double hamming(double x) {
  const double distance = std::abs(x);
  if (distance == 0) return 1;
  // Pillow has the window's two constants in single precision.
  return distance < 1
             ? sinc(distance) * (double{0.54F} + double{0.46F} * std::cos(distance * std::numbers::pi))
             : 0;
}

double box(double x) {
  return x > -0.5 && x <= 0.5 ? 1 : 0;
}

struct Kernel {
  double (*value)(double);
  double radius;
};

Kernel kernel_of(Filter filter) {
  switch (filter) {
    case Filter::lanczos:
      return {lanczos, 3};
    case Filter::bicubic:
      return {bicubic, 2};
    case Filter::bilinear:
      return {bilinear, 1};
    case Filter::hamming:
      return {hamming, 1};
    default:
      return {box, 0.5};
  }
}

/// Source samples per output. Pillow passes the source's length through a float.
double step_of(const AxisScaling& scaling) {
  return static_cast<double>(static_cast<float>(scaling.source)) / static_cast<double>(scaling.scaled);
}

std::int32_t to_fixed(double weight) {
  return static_cast<std::int32_t>(weight * (1 << math::kWeightBits) + (weight < 0 ? -0.5 : 0.5));
}

}  // namespace

std::vector<std::int64_t> nearest_indices(const AxisScaling& scaling) {
  const double step = scaling.source == scaling.scaled ? 1 : step_of(scaling);
  double position = step * 0.5;
  // Repeated addition, not a product: its rounding decides the ties.
  for (std::int64_t skipped = 0; skipped < scaling.first_kept; ++skipped) position += step;
  std::vector<std::int64_t> indices(scaling.kept);
  for (std::int64_t& index : indices) {
    index = std::min(static_cast<std::int64_t>(position), scaling.source - 1);
    position += step;
  }
  return indices;
}

AxisWeights::AxisWeights(const Recipe& recipe) : recipe_(recipe) {
  const AxisScaling& scaling = recipe.scaling;
  // An axis that keeps its length is copied, which is what a box of one sample does.
  const bool copies = scaling.source == scaling.scaled;
  const Kernel kernel = kernel_of(copies ? Filter::box : recipe.filter);
  const double step = copies ? 1 : step_of(scaling);
  const double widening = recipe.antialias ? std::max(step, 1.0) : 1;
  const double radius = kernel.radius * widening;
  const double narrowing = 1 / widening;

  const double most_taps = std::min(std::ceil(2 * radius) + 1, static_cast<double>(scaling.source));
  constexpr double kMostWeights = 1 << 26;
  if (most_taps * static_cast<double>(scaling.kept) > kMostWeights) {
    fail(ErrorCode::too_large,
         "a side of {} scaled to {} needs too many filter weights; try `filter` nearest", scaling.source,
         scaling.scaled);
  }
  taps_ = static_cast<int>(most_taps);
  windows_.resize(scaling.kept);
  real_.resize(recipe.real ? scaling.kept * taps_ : 0);
  fixed_.resize(recipe.real ? 0 : scaling.kept * taps_);

  std::vector<double> weights(taps_);
  const auto length = static_cast<int>(scaling.source);
  for (std::int64_t output = 0; output < scaling.kept; ++output) {
    const double centre = (static_cast<double>(scaling.first_kept + output) + 0.5) * step;
    // NOLINTBEGIN(bugprone-incorrect-roundings): Pillow truncates here
    const int first = std::clamp(static_cast<int>(centre - radius + 0.5), 0, length - 1);
    const int end =
        std::clamp(static_cast<int>(centre + radius + 0.5), first + 1, std::min(length, first + taps_));
    // NOLINTEND(bugprone-incorrect-roundings)
    windows_[output] = {first, end - first};
    double sum = 0;
    for (int tap = 0; tap < end - first; ++tap) {
      weights[tap] = kernel.value((first + tap - centre + 0.5) * narrowing);
      sum += weights[tap];
    }
    for (int tap = 0; tap < end - first; ++tap) {
      const double weight = sum != 0 ? weights[tap] / sum : weights[tap];
      if (recipe.real) {
        real_[output * taps_ + tap] = weight;
      } else {
        fixed_[output * taps_ + tap] = to_fixed(weight);
      }
    }
  }
  longest_across_ = math::Tiling<math::Pass::across>::longest_span(axis());
  longest_down_ = math::Tiling<math::Pass::down>::longest_span(axis());
  fits_three_bytes_ =
      std::ranges::all_of(fixed_, [](std::int32_t weight) { return std::abs(weight) < 1 << 23; });
}

ByteView AxisWeights::weight_bytes() const {
  return real_.empty() ? bytes_of(std::span(fixed_)) : bytes_of(std::span(real_));
}

}  // namespace warpline
