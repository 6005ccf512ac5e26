#include "codecs/color/tone_mapping.h"

#include <algorithm>
#include <cmath>

#include "codecs/color/named_colors.h"
#include "core/srgb.h"
#include "kernels/common/sample.h"
#include "kernels/homography/homography.h"

namespace warpline {
namespace {

using Matrix = math::Matrix3<double>;
using Light = math::Vector3<double>;

constexpr double kReferenceWhite = 203;
/// The peak of the display that HLG is defined for, and the system gamma that goes with it.
constexpr double kHlgPeak = 1000;
constexpr double kHlgGamma = 1.2;

/// Returns the luminance of a PQ signal, in cd/m2.
double pq_light(double signal) {
  const double root = std::pow(signal, 1 / 78.84375);
  return 10000 *
         std::pow(std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578125);
}

/// Returns the scene's light for an HLG signal, from 0 to 1.
double hlg_light(double signal) {
  return signal <= 0.5 ? signal * signal / 3
                       : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

double pq_signal(double light) {
  const double power = std::pow(light / 10000, 0.1593017578125);
  return std::pow((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power), 78.84375);
}

double hlg_signal(double light) {
  return light <= 1.0 / 12 ? std::sqrt(3 * light)
                           : 0.17883277 * std::log(12 * light - 0.28466892) + 0.55991073;
}

Matrix to_xyz(const Primaries& p) {
  const Matrix corners{
      {p[0], p[2], p[4]}, {p[1], p[3], p[5]}, {1 - p[0] - p[1], 1 - p[2] - p[3], 1 - p[4] - p[5]}};
  const Light gains = corners.inverse() * Light{p[6] / p[7], 1, (1 - p[6] - p[7]) / p[7]};
  return corners * Matrix{{gains.x, 0, 0}, {0, gains.y, 0}, {0, 0, gains.z}};
}

/// The factor that brings a pixel's brightest channel below 1. It is 1 up to a knee, and smooth there.
double compression_at(double brightest) {
  constexpr double kKnee = 0.8;
  if (brightest <= kKnee) return 1;
  const double over = (brightest - kKnee) / (1 - kKnee);
  return (kKnee + (1 - kKnee) * over / (1 + over)) / brightest;
}

/// `function` at 65,536 even steps from 0 to 1.
template <double (*kFunction)(double)>
const std::vector<float>& table_of() {
  static const std::vector<float> table = [] {
    std::vector<float> values(65536);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(kFunction(static_cast<double>(i) / 65535));
    return values;
  }();
  return table;
}

/// It takes the square root of light, whose even steps are fine enough in the shadows too.
double srgb_of_root(double root) {
  const double light = root * root;
  return light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
}

template <typename T>
void tone_map_samples(Cicp hdr, std::span<T> samples, int channels) {
  const bool is_hlg = hdr.transfer == Cicp::kHlg;
  const std::vector<float>& decoded = is_hlg ? table_of<hlg_light>() : table_of<pq_light>();
  const std::vector<float>& encoded = table_of<srgb_of_root>();
  const Matrix xyz = to_xyz(primaries_numbered(hdr.primaries));
  const Matrix to_srgb = to_xyz(kSrgbPrimaries).inverse() * xyz;
  const int colors = channels < 3 ? 1 : 3;
  for (std::size_t at = 0; at < samples.size(); at += channels) {
    const auto light_of = [&](int c) -> double {
      return decoded[samples[at + c % colors] * (65535 / math::kFullScale<T>)];
    };
    Light light{light_of(0), light_of(1), light_of(2)};
    if (is_hlg) light = light * (kHlgPeak * std::pow(dot(xyz.v, light), kHlgGamma - 1));
    light = to_srgb * light * (1 / kReferenceWhite);
    light = light * compression_at(std::max({light.x, light.y, light.z}));
    const std::array results = {light.x, light.y, light.z};
    for (int c = 0; c < colors; ++c) {
      const auto step = math::to_sample<std::uint16_t>(65535 * std::sqrt(std::max(results[c], 0.0)));
      samples[at + c] = math::to_sample<T>(double{encoded[step]} * math::kFullScale<T>);
    }
  }
}

}  // namespace

void tone_map(Cicp hdr, const Layout& layout, std::uint8_t* pixels) {
  const int channels = pictures_of(layout).channels;
  if (layout.type == ElementType::u8)
    return tone_map_samples(hdr, std::span(pixels, layout.bytes()), channels);
  tone_map_samples(hdr, std::span(reinterpret_cast<std::uint16_t*>(pixels), layout.bytes() / 2), channels);
}

std::array<double, 3> hdr_signals(Cicp hdr, Color color) {
  const Matrix xyz = to_xyz(primaries_numbered(hdr.primaries));
  const Light given{srgb_light(color.red / 255.0), srgb_light(color.green / 255.0),
                    srgb_light(color.blue / 255.0)};
  Light light = xyz.inverse() * to_xyz(kSrgbPrimaries) * given * kReferenceWhite;
  const bool is_hlg = hdr.transfer == Cicp::kHlg;
  if (const double luminance = dot(xyz.v, light) / kHlgPeak; is_hlg && luminance > 0)
    light = light * (std::pow(luminance, 1 / kHlgGamma - 1) / kHlgPeak);
  const auto signal = [&](double part) { return (is_hlg ? hlg_signal : pq_signal)(std::max(part, 0.0)); };
  return {signal(light.x), signal(light.y), signal(light.z)};
}

}  // namespace warpline
