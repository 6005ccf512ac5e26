#include "ops/polar/field_preview.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "kernels/common/element.h"
#include "kernels/polar/polar.h"
#include "ops/polar/host_field.h"
#include "ops/preview/preview.h"

namespace warpline {
namespace {

/// Returns a quantile of the values above 0, estimated from an even sample of them, or 0 if there are none.
double quantile(const std::vector<float>& values, double share) {
  constexpr std::size_t kMostSamples = 1 << 18;
  const auto total =
      static_cast<std::size_t>(std::ranges::count_if(values, [](float value) { return value > 0; }));
  if (total == 0) return 0;
  const std::size_t stride = divide_up(total, kMostSamples) | 1U;
  std::vector<float> positive;
  std::size_t to_skip = 0;
  for (const float value : values) {
    if (value <= 0 || to_skip-- > 0) continue;
    positive.push_back(value);
    to_skip = stride - 1;
  }
  const auto found = positive.begin() + std::lround(share * static_cast<double>(positive.size() - 1));
  std::ranges::nth_element(positive, found);
  return *found;
}

/// The angles of each pixel's first channel, in turns.
std::vector<float> turns_of(const Payload& values, const Pictures& shape, const FieldPreviewStyle& style) {
  const int step = style.packing == Packing::interleaved ? 2 : 1;
  const double per_unit = 1 / (style.angles.in_degrees ? 360 : 2 * math::kPi);
  std::vector<float> turns(shape.pixels());
  math::visit_precision(values.layout.type, [&](auto type) {
    const auto* angles = values.data.as<const typename decltype(type)::Type>();
    for (std::size_t i = 0; i < turns.size(); ++i) {
      const double turn = angles[i * step * shape.channels + step - 1] * per_unit;
      turns[i] = static_cast<float>(turn < 0 ? turn + 1 : turn);
    }
  });
  return turns;
}

/// The hue is red at 0, green at a third of a turn and blue at two thirds. The channels are sine waves, so
/// the wheel has none of HSV's bright bands. An angle that is NaN is black.
Payload hue_picture(const std::vector<float>& turns, const std::vector<float>& magnitudes, Size size) {
  // A few strong edges may saturate, and the curve lifts the faint ones.
  constexpr double kUnsaturatedShare = 0.99;
  constexpr float kGamma = 0.8F;
  const double brightest = quantile(magnitudes, kUnsaturatedShare);
  Bytes pixels(3 * turns.size());
  for (std::size_t i = 0; i < turns.size(); ++i) {
    if (std::isnan(turns[i]) || (!magnitudes.empty() && magnitudes[i] == 0)) continue;
    const float level = magnitudes.empty()
                            ? 1
                            : std::pow(static_cast<float>(std::min(magnitudes[i] / brightest, 1.0)), kGamma);
    const auto [cosine, sine] = math::direction_of_usual(360 * turns[i], true);
    const float tilt = sine * std::sqrt(0.75F);
    const std::array waves = {cosine, tilt - cosine / 2, -tilt - cosine / 2};
    for (std::size_t c = 0; c < 3; ++c)
      pixels[3 * i + c] = math::to_sample<std::uint8_t>(127.5F * level * (1 + waves[c]));
  }
  return {image_layout(ElementType::u8, size, 3), Buffer(std::move(pixels))};
}

Payload gray_picture(const std::vector<float>& magnitudes, Size size) {
  const double gain = 255 / quantile(magnitudes, 0.995);
  Bytes pixels(magnitudes.size());
  std::ranges::transform(magnitudes, pixels.begin(),
                         [&](float magnitude) { return math::to_sample<std::uint8_t>(magnitude * gain); });
  return {image_layout(ElementType::u8, size, 1), Buffer(std::move(pixels))};
}

/// Moves frequency 0 to the middle, as `numpy.fft.fftshift` does.
std::vector<float> centered(std::vector<float> values, Size size) {
  std::rotate(values.begin(), values.end() - size.height / 2 * size.width, values.end());
  for (auto row = values.begin(); row != values.end(); row += size.width)
    std::rotate(row, row + size.width - size.width / 2, row + size.width);
  return values;
}

Payload as_polar(std::span<const Payload> outputs, const Pictures& shape, const FieldPreviewStyle& style) {
  const ElementType type = outputs.front().layout.type;
  const Layout layout{type, {shape.height, shape.width, 2}};
  Payload polar{layout, heap().allocate(layout.bytes())};
  const FieldAction action(
      {{type, {shape.pixels()}}, style.packing, Packing::interleaved, false, style.angles});
  convert_field_on_host(
      action.bind(outputs.front().data.data(), outputs.back().data.data(), polar.data.data(), nullptr));
  return polar;
}

}  // namespace

Pictures previewed_points(const Layout& output, const FieldPreviewStyle& style) {
  Layout points = output;
  if (style.packing == Packing::interleaved) points.shape.pop_back();
  if (!style.is_spectrum && points.shape.size() == 3 && points.shape[0] == 1)
    points.shape.erase(points.shape.begin());
  if ((!style.is_spectrum && points.shape.size() != 2) || product(points.shape) == 0 ||
      pictures_of(points).count != 1)
    fail(ErrorCode::mismatch, "`preview` needs one picture, and the result's shape is {}",
         to_string(output.shape));
  return pictures_of(points);
}

Payload field_preview(std::span<const Payload> outputs, const FieldPreviewStyle& style) {
  const Pictures shape = previewed_points(outputs.front().layout, style);
  const Size size = shape.size();
  if (style.is_cartesian) {
    const Payload polar = as_polar(outputs, shape, style);
    return field_preview({&polar, 1}, {Packing::interleaved, false, false, style.angles});
  }
  if (style.packing == Packing::second_alone) {
    const std::vector<float> turns = turns_of(outputs.back(), shape, style);
    return hue_picture(style.is_spectrum ? centered(turns, size) : turns, {}, size);
  }
  const std::vector<float> magnitudes =
      summed_magnitudes(outputs.front(), shape.channels, style.packing == Packing::interleaved ? 2 : 1);
  if (style.is_spectrum) {
    // From the noise floor to just under the constant term, which stands far above all else.
    const double brightest = quantile(magnitudes, 0.9999);
    return log_picture(centered(magnitudes, size), size,
                       std::max(quantile(magnitudes, 0.25), 1e-6 * brightest), brightest);
  }
  if (style.packing == Packing::first_alone) return gray_picture(magnitudes, size);
  return hue_picture(turns_of(outputs.back(), shape, style), magnitudes, size);
}

}  // namespace warpline
