#pragma once

#include <lcms2.h>

#include <array>
#include <memory>
#include <mutex>

// What the users of Little CMS share.

namespace warpline::lcms {

using Profile = std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>;
using Curve = std::unique_ptr<cmsToneCurve, void (*)(cmsToneCurve*)>;

/// Little CMS dates each profile that it makes or opens with `gmtime`.
inline std::mutex making_profiles;

inline Profile owned(cmsHPROFILE profile) {
  return {profile, cmsCloseProfile};
}

/// IEC 61966-2-1.
inline Curve srgb_curve() {
  constexpr std::array kParameters = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
  return {cmsBuildParametricToneCurve(nullptr, 4, kParameters.data()), cmsFreeToneCurve};
}

}  // namespace warpline::lcms
