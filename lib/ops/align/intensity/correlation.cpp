#include "ops/align/intensity/correlation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/align/host_sift.h"
#include "ops/align/pyramid.h"
#include "ops/polar/spectrum_action.h"

namespace warpline {
namespace {

constexpr float kLeastShareOfBest = 0.45F;

math::Plane plane_over(const Thumbnail& picture) {
  return plane_of(picture.values.data(), picture.size());
}

/// The result has a mean of about 0, and a sum of squares of 1 unless it is blank.
Thumbnail detail_of(Thumbnail picture) {
  constexpr double kHighPassVariance = 12;
  // Contrast levels off at this many times its root mean square, so that a black border cannot outvote the
  // rest.
  constexpr float kLimit = 1.5F;
  std::vector<float>& values = picture.values;
  double total = 0;
  double count = 0;
  for (const float value : values) {
    total += std::isfinite(value) ? value : 0;
    count += std::isfinite(value) ? 1 : 0;
  }
  Thumbnail known = picture;
  for (float& value : known.values) value = std::isfinite(value) ? 1 : 0;
  for (float& value : values) value = std::isfinite(value) ? static_cast<float>(value - total / count) : 0;
  const auto blurred = [](const Thumbnail& sharp) {
    std::vector<float> smooth(sharp.values.size());
    blur_on_host(math::Blur::of(plane_over(sharp), smooth.data(), math::Blur::kMostRadius, kHighPassVariance),
                 1);
    return smooth;
  };
  const std::vector<float> sums = blurred(picture);
  const std::vector<float> shares = blurred(known);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = known.values[i] > 0 ? values[i] - sums[i] / shares[i] : 0;
  const auto scale_to = [&](double wanted) {
    const double squares = std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                                 [](double value) { return value * value; });
    const double factor = squares > 0 ? std::sqrt(wanted / squares) : 0;
    for (float& value : values) value = static_cast<float>(value * factor);
  };
  scale_to(static_cast<double>(values.size()) / (kLimit * kLimit));
  for (float& value : values) value /= std::sqrt(1 + value * value);
  scale_to(1);
  return picture;
}

Layout floats_of(Size size) {
  return {ElementType::f32, {size.height, size.width}};
}

/// Replaces the values with their Hartley transform.
void transform(Size size, std::vector<float>& values) {
  static SharedCache<LineTransform> transforms;
  hartley_action(floats_of(size), transforms)->run_on(values.data(), false, values.data(), heap(), 1);
}

/// Returns the shift from the origin to a whole pixel in the middle.
Matrix middle_of(Size size) {
  const Size half{size.width / 2, size.height / 2};
  return translation(static_cast<double>(half.width), static_cast<double>(half.height));
}

/// Returns a length with room for shifts that leave a third of the shorter one overlapping, and a quick
/// transform.
std::int64_t padded_length(std::int64_t a, std::int64_t b) {
  return round_up<std::int64_t>(std::max(a, b) + 2 * std::min(a, b) / 3, 32);
}

}  // namespace

Correlator::Correlator(const Thumbnail& reference, const Thumbnail& picture)
    : picture_(detail_of(picture)),
      reference_size_(reference.size()),
      padded_{padded_length(reference.width, picture.width), padded_length(reference.height, picture.height)},
      reference_(
          spectrum_of(detail_of(reference), middle_of(padded_) * middle_of(reference_size_).inverse())) {}

Correlator::Spectrum Correlator::spectrum_of(const Thumbnail& detail, const Matrix& to_padded) const {
  const math::Plane plane = plane_over(detail);
  const math::Matrix3<float> back = to_padded.inverse().as<float>();
  std::vector<float> padded(padded_.width * padded_.height);
  for (std::int64_t y = 0; y < padded_.height; ++y) {
    for (std::int64_t x = 0; x < padded_.width; ++x) {
      const math::Vector3<float> at =
          back * math::Vector3<float>{static_cast<float>(x), static_cast<float>(y), 1};
      if (plane.holds(at.x, at.y, 0)) padded[y * padded_.width + x] = plane.between(at.x, at.y);
    }
  }
  transform(padded_, padded);
  const math::SpectrumShape shape = spectrum_shape(floats_of(padded_));
  Spectrum spectrum(padded.size());
  for (int y = 0; y < shape.height; ++y) {
    math::Complex<float>* row = spectrum.data() + y * padded_.width;
    unfold_row(shape, padded.data(), y, 0, shape.width,
               [row](std::int64_t x, math::Complex<float> fourier) { row[x] = fourier; });
  }
  return spectrum;
}

std::vector<CorrelationPeak> Correlator::peaks(double radians, double zoom, std::size_t most) const {
  const double cosine = zoom * std::cos(radians);
  const double sine = zoom * std::sin(radians);
  const Matrix turned =
      Matrix{{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}} * middle_of(picture_.size()).inverse();
  Spectrum product = spectrum_of(picture_, middle_of(padded_) * turned);
  for (std::size_t i = 0; i < product.size(); ++i) product[i] = reference_[i] * conjugate(product[i]);
  const math::SpectrumShape shape = spectrum_shape(floats_of(padded_));
  std::vector<float> scores(product.size());
  for (int y = 0; y < shape.height; ++y)
    fold_row(shape, product.data(), y, scores.data() + y * padded_.width);
  transform(padded_, scores);

  const std::int64_t width = padded_.width;
  const std::int64_t height = padded_.height;
  const auto at = [&](std::int64_t x, std::int64_t y) {
    return scores[(y + height) % height * width + (x + width) % width];
  };
  const auto signed_shift = [](std::int64_t index, std::int64_t length) {
    return static_cast<double>(index < length / 2 ? index : index - length);
  };
  const float least = std::max(std::ranges::max(scores) * kLeastShareOfBest, 1e-6F);
  std::vector<CorrelationPeak> found;
  for (std::int64_t i = 0; i < std::ssize(scores); ++i) {
    const float score = scores[i];
    if (score < least) continue;
    const std::int64_t x = i % width;
    const std::int64_t y = i / width;
    bool is_peak = true;
    for (int n = 0; n < 9; ++n)
      is_peak &= n < 4 ? score > at(x + n % 3 - 1, y + n / 3 - 1) : score >= at(x + n % 3 - 1, y + n / 3 - 1);
    if (!is_peak) continue;
    const auto offset = [score](float before, float after) {
      return (after - before) / (2 * (2 * score - before - after));
    };
    const Matrix shift = translation(signed_shift(x, width) + offset(at(x - 1, y), at(x + 1, y)),
                                     signed_shift(y, height) + offset(at(x, y - 1), at(x, y + 1)));
    found.push_back({middle_of(reference_size_) * shift * turned, score / zoom});
  }
  std::ranges::stable_sort(found, std::greater(), &CorrelationPeak::score);
  found.resize(std::min(found.size(), most));
  return found;
}

std::vector<Point> periods_of(const Thumbnail& picture) {
  // The best peak is no shift at all, and each of the others has an opposite twin.
  constexpr std::size_t kMostPeaks = 5;
  std::vector<Point> periods;
  for (const CorrelationPeak& peak : Correlator(picture, picture).peaks(0, 1, kMostPeaks)) {
    const Point shift{peak.matrix.u.z, peak.matrix.v.z};
    if (std::hypot(shift.x, shift.y) > 2) periods.push_back(shift);
  }
  return periods;
}

}  // namespace warpline
