#include "codecs/color/profiles.h"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>

#include "codecs/color/lcms.h"
#include "core/byte_order.h"
#include "core/layout.h"
#include "core/shared_cache.h"
#include "kernels/homography/homography.h"

namespace warpline {
namespace {

using namespace lcms;

cmsUInt32Number pixel_format(ElementType type, int channels, ColorModel model) {
  const int extra = model == ColorModel::inks ? channels - 4 : 1 - channels % 2;
  const int space = model == ColorModel::inks  ? PT_CMYK
                    : model == ColorModel::lab ? PT_Lab
                    : channels < 3             ? PT_GRAY
                                               : PT_RGB;
  return FLOAT_SH(is_float(type) ? 1 : 0) | COLORSPACE_SH(space) | EXTRA_SH(extra) |
         CHANNELS_SH(channels - extra) | BYTES_SH(size_of(type) % 8);
}

/// Returns the matrix from a profile's linear RGB to XYZ, if it has one.
std::optional<math::Matrix3<double>> colorants_of(const Profile& profile) {
  const auto colorant = [&](cmsTagSignature tag) {
    return static_cast<const cmsCIEXYZ*>(cmsReadTag(profile.get(), tag));
  };
  const cmsCIEXYZ* r = colorant(cmsSigRedColorantTag);
  const cmsCIEXYZ* g = colorant(cmsSigGreenColorantTag);
  const cmsCIEXYZ* b = colorant(cmsSigBlueColorantTag);
  if (r == nullptr || g == nullptr || b == nullptr) return std::nullopt;
  return math::Matrix3<double>{{r->X, g->X, b->X}, {r->Y, g->Y, b->Y}, {r->Z, g->Z, b->Z}};
}

std::optional<math::ColorTables> tables_between(const Profile& source, const Profile& srgb) {
  constexpr double kOne = math::ColorTables::kOne;
  constexpr std::array kCurveTags = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
  const auto from = colorants_of(source);
  const auto to = colorants_of(srgb);
  if (!from || !to || cmsIsCLUT(source.get(), INTENT_PERCEPTUAL, LCMS_USED_AS_INPUT) != 0)
    return std::nullopt;
  const math::Matrix3<double> matrix = to->inverse() * *from;
  math::ColorTables tables{};
  for (int c = 0; c < 3; ++c) {
    const auto* curve = static_cast<const cmsToneCurve*>(cmsReadTag(source.get(), kCurveTags[c]));
    const auto [x, y, z] = std::array{matrix.u, matrix.v, matrix.w}[c];
    if (curve == nullptr || !(std::abs(x) + std::abs(y) + std::abs(z) < 7.9)) return std::nullopt;
    std::ranges::transform(std::array{x, y, z}, tables.matrix[c],
                           [](double factor) { return std::lround(factor * kOne); });
    for (int level = 0; level < 256; ++level) {
      const double light = cmsEvalToneCurveFloat(curve, static_cast<float>(level / 255.0));
      tables.to_light[c][level] = light > 0 ? std::lround(std::min(light, 1.0) * kOne) : 0;
    }
  }
  const Curve encode(cmsReverseToneCurve(srgb_curve().get()), cmsFreeToneCurve);
  for (int light = 0; light <= math::ColorTables::kOne; ++light)
    tables.from_light[light] =
        std::lround(255 * cmsEvalToneCurveFloat(encode.get(), static_cast<float>(light / kOne)));
  return tables;
}

bool are_within_a_level(ByteView first, ByteView second) {
  return std::ranges::equal(first, second, [](int a, int b) { return std::abs(a - b) <= 1; });
}

/// What `is_srgb_profile` says of one profile.
struct SrgbVerdict {
  using Recipe = std::string;

  explicit SrgbVerdict(const std::string& profile) : profile_bytes(profile.size()) {
    const int channels = profile_fits(as_bytes(profile), 1) ? 1 : 3;
    const SrgbTransform transform({profile, ElementType::u8, channels, ColorModel::light});
    if (!transform.is_usable()) return;
    // Ramps of gray and of the primaries with some white in them, where a level is not lost in the curve's
    // toe.
    Bytes probe;
    for (int level = 0; level < 256; level += 5) {
      for (int strong = -1; strong < 3; ++strong) {
        for (int c = 0; c < 3; ++c) probe.push_back(strong < 0 || c == strong ? level : level / 3);
      }
    }
    Bytes converted(probe.size());
    transform.apply(probe.data(), converted.data(), probe.size() / channels);
    is_srgb = are_within_a_level(probe, converted);
  }

  std::size_t bytes() const { return profile_bytes; }

  std::size_t profile_bytes;
  bool is_srgb = false;
};

}  // namespace

bool profile_fits(ByteView profile, int channels) {
  constexpr std::size_t kColorSpaceOffset = 16;
  return profile.size() >= 128 &&
         as_text(profile).substr(kColorSpaceOffset, 4) == (channels < 3 ? "GRAY" : "RGB ");
}

bool is_srgb_profile(ByteView profile) {
  static SharedCache<SrgbVerdict> verdicts;
  return verdicts.get(std::string(as_text(profile)))->is_srgb;
}

std::shared_ptr<const SrgbTransform> SrgbTransform::of(const Recipe& recipe) {
  static SharedCache<SrgbTransform> transforms;
  return transforms.get(recipe);
}

SrgbTransform::SrgbTransform(const Recipe& recipe) : bytes_(recipe.profile.size() + kMiB / 4) {
  std::unique_lock lock(making_profiles);
  const Profile source = owned(recipe.model == ColorModel::lab
                                   ? cmsCreateLab4Profile(nullptr)
                                   : cmsOpenProfileFromMem(recipe.profile.data(), recipe.profile.size()));
  const Profile srgb = owned(recipe.channels < 3 ? cmsCreateGrayProfile(cmsD50_xyY(), srgb_curve().get())
                                                 : cmsCreate_sRGBProfile());
  lock.unlock();
  if (!source || !srgb) return;
  const bool holds_inks = recipe.model == ColorModel::inks;
  const bool is_8_bit_light = recipe.type == ElementType::u8 && recipe.model == ColorModel::light;
  const bool is_8_bit_color = is_8_bit_light && recipe.channels >= 3;
  // Optimising would interpolate 16 bits, gray or Lab in a coarse table. Floats would go far below 0 outside
  // sRGB's gamut.
  const cmsUInt32Number flags = cmsFLAGS_NOCACHE | (is_8_bit_color || holds_inks ? 0 : cmsFLAGS_NOOPTIMIZE) |
                                cmsFLAGS_COPY_ALPHA | (is_float(recipe.type) ? cmsFLAGS_NONEGATIVES : 0);
  cmsHTRANSFORM transform = cmsCreateTransform(
      source.get(), pixel_format(recipe.type, recipe.channels, recipe.model), srgb.get(),
      pixel_format(recipe.type, holds_inks ? recipe.channels - 1 : recipe.channels, ColorModel::light),
      INTENT_PERCEPTUAL, flags);
  if (transform == nullptr) return;
  handle_.reset(transform, cmsDeleteTransform);
  if (is_8_bit_light && !is_8_bit_color) {
    Bytes ramp(std::size_t{256} * recipe.channels);
    for (std::size_t i = 0; i < ramp.size(); ++i) ramp[i] = static_cast<std::uint8_t>(i / recipe.channels);
    apply(ramp.data(), ramp.data(), 256);
    gray_ramp_ = std::move(ramp);
  }
  if (!is_8_bit_color) return;
  if (const auto tables = tables_between(source, srgb); tables && agrees_with(*tables, recipe.channels))
    tables_ = std::make_shared<Bytes>(copy_of(bytes_of(std::span(&*tables, 1))));
}

// A profile may have more to it than its curves and matrix, such as a black that is not 0.
bool SrgbTransform::agrees_with(const math::ColorTables& tables, int channels) const {
  constexpr int kColors = 16 * 16 * 16;
  Bytes expected(kColors * channels);
  Bytes actual(expected.size());
  for (int color = 0; color < kColors; ++color) {
    for (int c = 0; c < 3; ++c) expected[color * channels + c] = (color >> (4 * c)) % 16 * 17;
    tables.convert(&expected[color * channels], &actual[color * channels]);
  }
  apply(expected.data(), expected.data(), kColors);
  return are_within_a_level(actual, expected);
}

void SrgbTransform::apply(const void* source, void* destination, std::uint32_t pixels) const {
  if (gray_ramp_.empty()) return cmsDoTransform(handle_.get(), source, destination, pixels);
  const std::size_t channels = gray_ramp_.size() / 256;
  std::memmove(destination, source, pixels * channels);
  auto* const samples = static_cast<std::uint8_t*>(destination);
  for (std::size_t i = 0; i < pixels * channels; i += channels)
    samples[i] = gray_ramp_[samples[i] * channels];
}

}  // namespace warpline
