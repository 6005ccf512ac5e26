#include "codecs/color/named_colors.h"

#include <cmath>

#include "codecs/color/lcms.h"
#include "codecs/color/profiles.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

using namespace lcms;

Profile rgb_profile(const Primaries& primaries, cmsToneCurve* curve) {
  const auto colour = [&](std::size_t i) { return cmsCIExyY{primaries[2 * i], primaries[2 * i + 1], 1}; };
  const cmsCIExyYTRIPLE corners{colour(0), colour(1), colour(2)};
  const cmsCIExyY white = colour(3);
  const std::array curves = {curve, curve, curve};
  return owned(curve != nullptr && white.y > 0 ? cmsCreateRGBProfile(&white, &corners, curves.data())
                                               : nullptr);
}

Bytes saved(const Profile& profile) {
  cmsUInt32Number size = 0;
  if (!profile || cmsSaveProfileToMem(profile.get(), nullptr, &size) == 0) return {};
  Bytes bytes(size);
  if (cmsSaveProfileToMem(profile.get(), bytes.data(), &size) == 0) return {};
  // A fixed date in place of today's, so that outputs repeat.
  constexpr std::size_t kDateOffset = 24;
  std::ranges::copy(Bytes{7, 208, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0}, bytes.begin() + kDateOffset);
  return bytes;
}

}  // namespace

Primaries primaries_numbered(int number) {
  switch (number) {
    case 4:
      return {0.67, 0.33, 0.21, 0.71, 0.14, 0.08, 0.310, 0.316};
    case 5:
      return {0.64, 0.33, 0.29, 0.60, 0.15, 0.06, 0.3127, 0.3290};
    case 6:
    case 7:
      return {0.630, 0.340, 0.310, 0.595, 0.155, 0.070, 0.3127, 0.3290};
    case 8:
      return {0.681, 0.319, 0.243, 0.692, 0.145, 0.049, 0.310, 0.316};
    case 9:
      return {0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290};
    case 10:
      return {1, 0, 0, 1, 0, 0, 1.0 / 3, 1.0 / 3};
    case 11:
      return {0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.314, 0.351};
    case 12:
      return {0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.3127, 0.3290};
    case 22:
      return {0.630, 0.340, 0.295, 0.605, 0.155, 0.077, 0.3127, 0.3290};
    default:
      return kSrgbPrimaries;
  }
}

Bytes profile_with(const Primaries& primaries, std::optional<double> gamma, const std::string& name) {
  // Programs that mean sRGB write its primaries with a gamma of 2.2, and browsers take that for sRGB.
  const auto is_near = [](double a, double b) { return std::abs(a - b) < 0.002; };
  if (std::ranges::equal(primaries, kSrgbPrimaries, is_near) && std::abs(gamma.value_or(2.2) - 2.2) < 0.025)
    return {};
  const Curve curve = gamma ? Curve(cmsBuildGamma(nullptr, *gamma), cmsFreeToneCurve) : srgb_curve();
  const std::lock_guard lock(making_profiles);
  const Profile profile = rgb_profile(primaries, curve.get());
  const std::unique_ptr<cmsMLU, void (*)(cmsMLU*)> text(cmsMLUalloc(nullptr, 1), cmsMLUfree);
  if (profile && !name.empty() && cmsMLUsetASCII(text.get(), "en", "US", name.c_str()) != 0)
    cmsWriteTag(profile.get(), cmsSigProfileDescriptionTag, text.get());
  return saved(profile);
}

void name_colors(Header& header, Cicp cicp) {
  if (cicp.transfer == Cicp::kPq || cicp.transfer == Cicp::kHlg) {
    header.hdr = cicp;
    return;
  }
  // The curves of video cameras are shown as sRGB's in a still picture.
  const std::optional<double> gamma = cicp.transfer == 4    ? std::optional(2.2)
                                      : cicp.transfer == 5  ? std::optional(2.8)
                                      : cicp.transfer == 8  ? std::optional(1.0)
                                      : cicp.transfer == 17 ? std::optional(2.6)
                                                            : std::nullopt;
  header.profile = profile_with(primaries_numbered(cicp.primaries), gamma);
}

const Bytes& adobe_rgb_profile() {
  static const Bytes profile = profile_with({0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.3290}, 563.0 / 256,
                                            "Compatible with Adobe RGB (1998)");
  return profile;
}

const Bytes& linear_profile() {
  static const Bytes profile = profile_with(kSrgbPrimaries, 1, "Linear light with the primaries of sRGB");
  return profile;
}

Bytes profile_for_channels(ByteView profile, int channels) {
  if (profile_fits(profile, channels)) return copy_of(profile);
  const bool wants_gray = channels < 3;
  if (!profile_fits(profile, wants_gray ? 3 : 1) || is_srgb_profile(profile)) return {};
  const std::lock_guard lock(making_profiles);
  const Profile given = owned(cmsOpenProfileFromMem(profile.data(), profile.size()));
  auto* curve = static_cast<cmsToneCurve*>(
      given ? cmsReadTag(given.get(), wants_gray ? cmsSigGreenTRCTag : cmsSigGrayTRCTag) : nullptr);
  if (curve == nullptr) return {};
  if (!wants_gray) return saved(rgb_profile(kSrgbPrimaries, curve));
  const float middle = cmsEvalToneCurveFloat(curve, 0.5F) - cmsEvalToneCurveFloat(srgb_curve().get(), 0.5F);
  return std::abs(middle) < 0.01F ? Bytes() : saved(owned(cmsCreateGrayProfile(cmsD50_xyY(), curve)));
}

}  // namespace warpline
