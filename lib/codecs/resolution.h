#pragma once

#include <cmath>
#include <optional>

#include "core/annotations.h"

namespace warpline {

inline constexpr double kCentimetresPerInch = 2.54;
inline constexpr double kMetresPerInch = 0.0254;

/// Converts a file's pixels per unit along each axis, where `units_per_inch` is 0 if it names no unit. It
/// returns nothing for what programs write when they have nothing to say: square pixels with no unit, or at
/// 72 or 96 dpi.
inline std::optional<Resolution> declared_resolution(double x, double y, double units_per_inch) {
  if (!(x > 0 && y > 0 && std::isfinite(x + y))) return std::nullopt;
  if (units_per_inch == 0) return x == y ? std::nullopt : std::optional(Resolution{x, y, false});
  // A whole number of pixels per metre stands for the whole dpi that was rounded or cut to it.
  const auto per_inch = [&](double count) {
    const double dpi = count * units_per_inch;
    return std::abs(dpi - std::round(dpi)) < kMetresPerInch && dpi > 1 ? std::round(dpi) : dpi;
  };
  const Resolution resolution{per_inch(x), per_inch(y)};
  if (resolution.x == resolution.y && (resolution.x == 72 || resolution.x == 96)) return std::nullopt;
  return resolution;
}

/// Returns the `declared_resolution` for a unit that is given by its code in TIFF and EXIF.
inline std::optional<Resolution> tiff_resolution(double x, double y, unsigned unit) {
  return declared_resolution(x, y, unit == 1 ? 0 : unit == 3 ? kCentimetresPerInch : 1);
}

/// Returns the resolution as whole pixels per unit, each from 1 to `most`. A mere ratio is given with four
/// digits.
inline std::array<std::uint32_t, 2> whole_densities(Resolution resolution, double units_per_inch,
                                                    double most) {
  const double factor =
      resolution.has_unit ? 1 / units_per_inch : 10000 / std::max(resolution.x, resolution.y);
  double x = resolution.x * factor;
  double y = resolution.y * factor;
  // Rounding a picture's size leaves the two a little apart, which rounding them must not widen.
  if (std::abs(x - y) < std::min(1.0, x / 50)) x = y = (x + y) / 2;
  const auto whole = [&](double value) {
    return static_cast<std::uint32_t>(std::clamp(std::round(value), 1.0, most));
  };
  return {whole(x), whole(y)};
}

}  // namespace warpline
