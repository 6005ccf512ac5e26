#include "ops/convert/fill.h"

#include <cmath>
#include <cstring>

#include "core/error.h"
#include "core/layout.h"
#include "ops/convert/convert.h"
#include "ops/gather/gather.h"

namespace warpline {
namespace {

/// Fails the input if a full palette lacks a colour that the user named.
std::size_t index_for(Color background, Palette& palette, const ColorEncoding& encoding) {
  auto& entries = palette.entries;
  const auto [red, green, blue] = levels_of(background, {ElementType::u8}, encoding);
  if (background.level) {
    const auto index = static_cast<std::size_t>(red);
    entries.resize(std::max(entries.size(), index + 1), {0, 0, 0, 255});
    return index;
  }
  constexpr auto kByte = math::to_sample<std::uint8_t, double>;
  const Palette::Entry wanted{kByte(red), kByte(green), kByte(blue), background.alpha};
  const auto found = std::ranges::find_if(entries, [&](const Palette::Entry& entry) {
    return entry == wanted || (entry[3] == 0 && wanted[3] == 0);
  });
  if (found != entries.end()) return found - entries.begin();
  if (entries.size() < Palette::kMostEntries) {
    entries.push_back(wanted);
    return entries.size() - 1;
  }
  if (background != kDefaultBackground) fail(ErrorCode::mismatch, "the palette has no room for `background`");
  return 0;
}

}  // namespace

std::array<double, 3> levels_of(Color color, const Layout& layout, const ColorEncoding& encoding) {
  const double white = white_level(layout);
  if (!color.level && encoding) {
    const auto [red, green, blue] = encoding(color);
    return {red * white, green * white, blue * white};
  }
  if (!color.level) return {color.red * white / 255, color.green * white / 255, color.blue * white / 255};
  const double level = *color.level;
  if (!is_unbounded(layout) && !(level >= 0 && level <= white && level == std::floor(level))) {
    fail(ErrorCode::mismatch,
         "`background` {} is not a level of this {} picture, which are whole numbers from 0 to {}", level,
         name_of(layout.type), white);
  }
  return {level, level, level};
}

Color fill_for(Color background, Annotations& annotations) {
  if (annotations.nodata && background == kDefaultBackground) background = {.level = annotations.nodata};
  if (!annotations.palette) return background;
  auto palette = std::make_shared<Palette>(*annotations.palette);
  const std::size_t index = index_for(background, *palette, annotations.encoding);
  annotations.palette = std::move(palette);
  return {.level = static_cast<double>(index)};
}

Slot plan_alpha_for(Program& program, Slot slot, Color fill) {
  const Layout layout = program.layout(slot);
  if (fill.alpha == 255 || !layout.is_image || has_alpha(layout) || layout.extra_bands > 0) return slot;
  return plan_channels(program, slot, pictures_of(layout).channels + 1, fill);
}

Slot plan_padded(Program& program, Slot slot, const Box& box, Color background, Annotations& annotations) {
  const bool is_whole = box.left == 0 && box.top == 0 && box.size == pictures_of(program.layout(slot)).size();
  if (is_whole && annotations.palette) return slot;
  const Color fill = fill_for(background, annotations);
  slot = plan_alpha_for(program, slot, fill);
  Bytes pixel = pixel_of(fill, program.layout(slot), annotations.encoding);
  return is_whole ? slot : plan_box(program, slot, box, std::move(pixel));
}

Bytes pixel_of(Color fill, const Layout& layout, const ColorEncoding& encoding) {
  const int channels = pictures_of(layout).channels;
  Bytes pixel(channels * size_of(layout.type));
  if (fill == kDefaultBackground && layout.type != ElementType::u8) return pixel;
  const std::array<double, 3> levels = levels_of(fill, layout, encoding);
  math::visit_sample_type(layout.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    std::array<T, 4> samples{};
    std::ranges::transform(levels, samples.begin(), math::to_sample<T, double>);
    const T gray = fill.level ? samples[0] : math::luma(samples[0], samples[1], samples[2]);
    // A level is for every channel that is not alpha, and so is a colour's gray for a band.
    const bool ends_in_data = layout.extra_bands > 0 || (fill.level && !layout.is_image);
    samples[3] = ends_in_data ? gray : math::to_sample<T>(fill.alpha * white_level(layout) / 255);
    if (channels < 3) samples = {gray, samples[3]};
    std::memcpy(pixel.data(), samples.data(), pixel.size());
  });
  return pixel;
}

}  // namespace warpline
