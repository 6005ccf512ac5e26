#include "io/tiff_annotations.h"

#include <cmath>

#include "core/text.h"
#include "io/resolution.h"

namespace warpline {
namespace {

/// GDAL's tag, whose value is a number as text.
constexpr std::uint32_t kNodataTag = 42113;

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
  return {.resolution =
              tiff_resolution(tiff.field<float>(TIFFTAG_XRESOLUTION), tiff.field<float>(TIFFTAG_YRESOLUTION),
                              tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT)),
          .nodata = nodata_of(tiff, samples),
          .range = range_of(tiff, samples)};
}

void write_annotations(const Libtiff& tiff, const Annotations& annotations, ElementType type) {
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
