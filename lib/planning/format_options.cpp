#include "planning/format_options.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "codecs/formats.h"
#include "codecs/heif/avif_writer.h"
#include "core/error.h"
#include "planning/batch_fields.h"
#include "planning/loading.h"

namespace warpline {
namespace {

bool is_lossy(Format format) {
  return format == Format::jpg || format == Format::webp || format == Format::avif;
}

/// Names formats as prose does, as in "JPEG, PNG and WebP".
std::string format_titles(std::span<const Format> formats) {
  using enum Format;
  static const std::map<Format, std::string_view> kTitles = {{jpg, "JPEG"}, {png, "PNG"},   {tiff, "TIFF"},
                                                             {bmp, "BMP"},  {webp, "WebP"}, {avif, "AVIF"}};
  std::string titles;
  for (const Format format : formats) {
    if (!titles.empty()) titles += format == formats.back() ? " and " : ", ";
    titles += kTitles.contains(format) ? kTitles.at(format) : facts_of(format).name;
  }
  return titles;
}

/// Explains one given option that applies to none of `formats`, or returns nothing if each has a use.
std::optional<std::string> stray_option(const BatchOptions& options, std::span<const Format> formats) {
  // It is no mistake to ask for what a format does anyway: lossy WebP has 4:2:0, and some hold no resolution.
  const bool suits_webp = std::ranges::count(formats, Format::webp) > 0 && !options.lossless &&
                          options.subsampling == Subsampling::s420;
  const auto holds_anyway = [&](const std::string& name) {
    return (name == "subsampling" && suits_webp) || (name == "dpi" && options.dpi == 0);
  };
  const OptionFields defaults = fields_of(BatchOptions());
  const OptionFields given = fields_of(options);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const OptionField& field = given[i];
    if (field.value != defaults[i].value && !bears_on(field, formats) && !holds_anyway(field.name))
      return fmt::format("{} is for {}", spell_option(field.name), format_titles(field.formats));
  }
  if (options.keep_metadata &&
      std::ranges::all_of(formats, [](Format format) { return facts_of(format).metadata_room == 0; }))
    return message("`metadata` keep is for JPEG, PNG, WebP, AVIF and TIFF");
  return std::nullopt;
}

/// Joins the formats' names, as in "jpg and png".
std::string format_names(std::span<const Format> formats) {
  std::string names;
  for (const Format format : formats)
    names.append(names.empty() ? "" : " and ").append(facts_of(format).name);
  return names;
}

void check_array_options(const BatchOptions& options, const StepTraits& step) {
  using enum ElementType;
  const ArrayOptions& array = options.array;
  if (const auto option = given_array_option(array); option && step.role() != OutputRole::picture)
    refuse("{} is for pictures, such as those of resize; {} writes its results as they are", *option,
           step.name);
  if (array.type && array.type != u8 && array.type != f16 && array.type != f32)
    refuse("`dtype` must be u8, f16 or f32");
  if (array.type == u8 && !(array.mean.empty() && array.deviation.empty()))
    refuse("`mean` and `std` give floats; drop `dtype` u8");
  if (array.type == u8 && options.depth == 16) refuse("`dtype` u8 contradicts `depth` 16");
  const std::size_t channels = options.channels == Channels::keep ? 0 : channel_count(options.channels);
  for (const auto& [option, values] :
       {std::pair(spell_option("mean"), &array.mean), {spell_option("std"), &array.deviation}}) {
    if (values->size() > 1 && channels > 0 && values->size() != channels)
      refuse("{} has {} values; give one, or one for each channel", option, values->size());
    if (!std::ranges::all_of(*values, [](double value) { return std::isfinite(static_cast<float>(value)); }))
      refuse("{} must be finite in f32", option);
  }
  if (array.mean.size() > 1 && array.deviation.size() > 1 && array.mean.size() != array.deviation.size())
    refuse("`mean` has {} values and `std` {}; give one, or one for each channel", array.mean.size(),
           array.deviation.size());
  if (std::ranges::any_of(array.deviation, [](double value) { return static_cast<float>(value) <= 0; }))
    refuse("`std` must be above 0");
}

void check_nothing_is_rounded(const BatchOptions& options, Format format, const StepTraits& step) {
  const bool is_exact = step.role() == OutputRole::elements ? !is_lossy(format)
                        : step.role() == OutputRole::floats ? facts_of(format).holds_floats
                                                            : format == Format::npy;
  if (options.depth)
    refuse("{} writes its values as they are, which `depth` would round or scale; drop it", step.name);
  if (is_exact) return;
  refuse("{} would round the results of {}; write {}{}", facts_of(format).name, step.name,
         step.role() == OutputRole::elements ? "npy, png or tiff"
         : step.role() == OutputRole::floats ? "npy or tiff"
                                             : "npy",
         step.transform.offers_preview ? message(", and add `preview` for a picture") : "");
}

}  // namespace

void check_format_options(const BatchOptions& options, std::optional<Format> format,
                          const StepTraits& last_step) {
  if (last_step.role() == OutputRole::record &&
      (options.format || options.depth || stray_option(options, std::array{Format::npy})))
    refuse("a fit is written as JSON, so the options of other formats have no use");
  std::vector<Format> formats = options.more_formats;
  formats.insert(formats.begin(), format.value_or(Format::npy));
  if (last_step.role() != OutputRole::picture) {
    for (const Format each : formats) check_nothing_is_rounded(options, each, last_step);
  }
  if (options.quality && (*options.quality < 1 || *options.quality > 100))
    refuse("`quality` must be from 1 to 100");
  if (options.depth && *options.depth != 8 && *options.depth != 16) refuse("`depth` must be 8 or 16");
  if (options.dpi && !(*options.dpi == 0 || (*options.dpi >= 1 && *options.dpi <= UINT16_MAX)))
    refuse("`dpi` must be from 1 to 65535, or none");
  check_array_options(options, last_step);
  if (!format) return;
  if (const auto stray = stray_option(options, formats))
    refuse("{}, and the outputs are {}; drop it, or change `format`", *stray, format_names(formats));
  if (options.depth == 16 &&
      std::ranges::none_of(formats, [](Format each) { return facts_of(each).holds_16_bits; }))
    refuse("`depth` 16: {} {} 8 bits{}; write png, tiff or npy", format_names(formats),
           formats.size() > 1 ? "hold" : "holds",
           std::ranges::count(formats, Format::avif) > 0
               ? ", or 12 for PQ and HLG, which get them in avif by default"
               : "");
}

std::optional<std::string> given_array_option(const ArrayOptions& options) {
  if (options.type) return spell_option("dtype");
  if (!options.mean.empty()) return spell_option("mean");
  if (!options.deviation.empty()) return spell_option("std");
  return options.order ? std::optional(spell_option("layout")) : std::nullopt;
}

EncodeOptions encode_options(const BatchOptions& options, Format format, const Storage& input) {
  EncodeOptions encoding;
  if (format == Format::avif) encoding.quality = kAvifQuality;
  if (is_lossy(format)) encoding.quality = options.quality.value_or(encoding.quality);
  if (format == Format::jpg || format == Format::avif)
    encoding.subsampling = options.subsampling.value_or(encoding.subsampling);
  encoding.optimize = options.optimize && (is_lossy(format) || format == Format::png);
  encoding.progressive = options.progressive && format == Format::jpg;
  encoding.lossless =
      format == Format::webp && (options.lossless || (input.is_lossless_webp && !options.quality));
  if (format != Format::tiff) return encoding;
  encoding.compression =
      options.compression.value_or(input.is_compressed_tiff ? Compression::deflate : Compression::none);
  encoding.prefers_group_4 = !options.compression && input.is_compressed_tiff && input.has_one_bit;
  encoding.is_zero_black = input.is_zero_black;
  encoding.band_kinds = input.band_kinds;
  return encoding;
}

std::optional<ElementType> float_type(const ArrayOptions& options) {
  if (options.type) return options.type == ElementType::u8 ? std::nullopt : options.type;
  return options.mean.empty() && options.deviation.empty() ? std::nullopt : std::optional(ElementType::f32);
}

std::optional<int> depth_asked(const BatchOptions& options, Format format) {
  return !options.depth && format == Format::npy && options.array.type == ElementType::u8 ? 8 : options.depth;
}

}  // namespace warpline
