#include "codecs/tiff/tiff_annotations.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "codecs/resolution.h"
#include "core/text.h"
#include "kernels/common/sample.h"

namespace warpline {
namespace {

/// GDAL's tag, whose value is a number as text.
constexpr std::uint32_t kNodataTag = 42113;

/// No tag says that floats are levels and do not have white at 1, so the PageName does. In the order of
/// White.
constexpr std::array<std::string_view, 3> kLevelNames = {"warpline: levels", "warpline: 8-bit levels",
                                                         "warpline: 16-bit levels"};

std::optional<White> white_of_levels(const Libtiff& tiff, const TiffSamples& samples) {
  const auto* const name = std::ranges::find(kLevelNames, tiff.text(TIFFTAG_PAGENAME));
  if (!is_float(samples.type) || name == kLevelNames.end()) return std::nullopt;
  return static_cast<White>(name - kLevelNames.begin());
}

std::optional<Resolution> resolution_of(const Libtiff& tiff) {
  const double x = tiff.field<float>(TIFFTAG_XRESOLUTION);
  const double y = tiff.field<float>(TIFFTAG_YRESOLUTION);
  const auto unit = tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT);
  return unit == RESUNIT_NONE
             ? declared_resolution(x, y,
                                   ImagejDescription(tiff.text(TIFFTAG_IMAGEDESCRIPTION)).units_per_inch())
             : tiff_resolution(x, y, unit);
}

std::optional<ValueRange> range_of(const Libtiff& tiff, const TiffSamples& samples) {
  ValueRange range;
  std::uint16_t high = 0;
  if (TIFFGetField(tiff.get(), TIFFTAG_SMAXSAMPLEVALUE, &range.high) == 1) {
    TIFFGetField(tiff.get(), TIFFTAG_SMINSAMPLEVALUE, &range.low);
  } else if (samples.bits == 16 && !is_float(samples.type) &&
             TIFFGetField(tiff.get(), TIFFTAG_MAXSAMPLEVALUE, &high) == 1) {
    range = {static_cast<double>(tiff.field<std::uint16_t>(TIFFTAG_MINSAMPLEVALUE)),
             static_cast<double>(high)};
  }
  // Some writers give the bounds of the type itself, which for floats and wide integers says nothing.
  constexpr double kWidest = 1e9;
  const bool is_reduced = samples.bits >= 16 && range.high > range.low && range.high - range.low < kWidest;
  return is_reduced ? std::optional(range) : std::nullopt;
}

std::optional<double> nodata_of(const Libtiff& tiff, const TiffSamples& samples) {
  std::string text = tiff.text(kNodataTag);
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '+'; });
  const std::optional<double> value = parse_number<double>(text);
  if (!value || is_float(samples.type)) return value;
  if (*value != std::floor(*value)) return std::nullopt;
  if (samples.type != ElementType::u8 && samples.type != ElementType::u16) return value;
  const double top = (1U << samples.bits) - 1;
  if (*value < 0 || *value > top) return std::nullopt;
  return std::round(*value / top * (samples.type == ElementType::u8 ? 255 : 65535));
}

}  // namespace

Annotations read_annotations(const Libtiff& tiff, const TiffSamples& samples) {
  return {.resolution = resolution_of(tiff),
          .nodata = nodata_of(tiff, samples),
          .range = range_of(tiff, samples),
          .white = white_of_levels(tiff, samples).value_or(White::unknown)};
}

std::optional<Resolution> stack_resolution(const Libtiff& tiff, const ImagejDescription& description) {
  const bool has_unit = description.find("unit").has_value();
  if (!has_unit && tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT) != RESUNIT_NONE)
    return resolution_of(tiff);
  const auto density = [&](std::uint32_t tag) {
    const double value = tiff.field<float>(tag);
    return value > 0 && std::isfinite(value) ? value : 1;
  };
  const Resolution stored{density(TIFFTAG_XRESOLUTION), density(TIFFTAG_YRESOLUTION), false};
  if (const double units = description.units_per_inch(); units > 0)
    return Resolution{stored.x * units, stored.y * units};
  return has_unit || stored.x != 1 || stored.y != 1 ? std::optional(stored) : std::nullopt;
}

bool marks_levels(const Libtiff& tiff) {
  return std::ranges::count(kLevelNames, tiff.text(TIFFTAG_PAGENAME)) > 0;
}

bool is_in_levels(const Libtiff& tiff, const TiffSamples& samples) {
  return is_float(samples.type) ? white_of_levels(tiff, samples).has_value()
                                : !math::is_sample_type(samples.type);
}

void write_annotations(const Libtiff& tiff, const Annotations& annotations, const Layout& layout) {
  const ElementType type = layout.type;
  if (const auto white = static_cast<std::size_t>(annotations.white);
      is_float(type) && white < kLevelNames.size() &&
      (layout.is_in_levels || annotations.white != White::unknown))
    tiff.set(TIFFTAG_PAGENAME, std::string(kLevelNames[white]).c_str());
  if (const auto& resolution = annotations.resolution) {
    tiff.set(TIFFTAG_XRESOLUTION, resolution->x);
    tiff.set(TIFFTAG_YRESOLUTION, resolution->y);
    tiff.set(TIFFTAG_RESOLUTIONUNIT, resolution->has_unit ? RESUNIT_INCH : RESUNIT_NONE);
  }
  if (const auto& range = annotations.range; range && type == ElementType::u16) {
    tiff.set(TIFFTAG_MINSAMPLEVALUE, static_cast<int>(std::clamp(range->low, 0.0, 65535.0)));
    tiff.set(TIFFTAG_MAXSAMPLEVALUE, static_cast<int>(std::clamp(range->high, 0.0, 65535.0)));
  } else if (range) {
    tiff.set(TIFFTAG_SMINSAMPLEVALUE, range->low);
    tiff.set(TIFFTAG_SMAXSAMPLEVALUE, range->high);
  }
  if (const auto& nodata = annotations.nodata) {
    static std::string name = "GDALNoDataValue";
    static const TIFFFieldInfo field{kNodataTag, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII, FIELD_CUSTOM, 1,
                                     0,          name.data()};
    tiff.check(TIFFMergeFieldInfo(tiff.get(), &field, 1) == 0);
    const double stored = type == ElementType::f32 ? static_cast<float>(*nodata) : *nodata;
    tiff.set(kNodataTag, fmt::format("{}", stored).c_str());
  }
}

}  // namespace warpline
