#include "ops/convert/convert.h"

#include <array>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "core/layout.h"
#include "core/srgb.h"
#include "ops/convert/fill.h"

namespace warpline {
namespace {

using Kind = math::Conversion::Kind;

Slot add_conversion(Program& program, Slot slot, const Layout& result, math::Conversion conversion,
                    std::shared_ptr<const Bytes> table = nullptr) {
  const Layout input = program.layout(slot);
  conversion.from = input.type;
  conversion.to = result.type;
  if (conversion.kind != Kind::retype) {
    conversion.channels_in = pictures_of(input).channels;
    conversion.channels_out = pictures_of(result).channels;
    conversion.alpha = conversion.kind == Kind::rechannel ? input.extra_bands == 0 : has_alpha(input);
  }
  return program.add(std::make_shared<ConvertAction>(conversion, std::move(table)), slot, {result});
}

Slot plan_alpha(Program& program, Slot slot, Kind kind) {
  const Layout layout = program.layout(slot);
  return has_alpha(layout) ? add_conversion(program, slot, layout, {.kind = kind}) : slot;
}

/// The sRGB curve of IEC 61966-2-1 at every level of T.
template <typename T>
std::shared_ptr<const Bytes> linear_table() {
  static const auto table = [] {
    using Linear = math::Wider<T>;
    constexpr std::size_t kLevels = std::size_t{math::kFullScale<T>} + 1;
    auto bytes = std::make_shared<Bytes>(kLevels * sizeof(Linear));
    for (std::size_t level = 0; level < kLevels; ++level) {
      const double encoded = static_cast<double>(level) / math::kFullScale<T>;
      const double light = srgb_light(encoded);
      const auto entry = math::to_sample<Linear>(light * math::kFullScale<Linear>);
      std::memcpy(bytes->data() + level * sizeof(Linear), &entry, sizeof(Linear));
    }
    return bytes;
  }();
  return table;
}

std::shared_ptr<const Bytes> linear_table(ElementType encoded) {
  return encoded == ElementType::u8 ? linear_table<std::uint8_t>() : linear_table<std::uint16_t>();
}

constexpr int kByteLevels = 256;

/// Converts every level once, and looks the samples up, which is quicker than dividing and rounding each.
template <typename To, int kChannels>
void normalise_bytes(const math::Conversion& conversion, const math::PixelRun& run) {
  std::uint8_t levels[kByteLevels][kChannels];
  for (int level = 0; level < kByteLevels; ++level) std::ranges::fill(levels[level], level);
  To results[kByteLevels][kChannels];
  math::normalise_run<std::uint8_t, kChannels>(conversion, {levels, results, 0, kByteLevels, 1});
  run.for_each<std::uint8_t, To>(kChannels, kChannels, [&](const std::uint8_t* in, To* out) {
    for (int c = 0; c < kChannels; ++c) out[c] = results[in[c]][c];
  });
}

}  // namespace

void ConvertAction::run(const HostCall& call) const {
  math::Conversion conversion = conversion_;
  if (table_) conversion.table = table_->data();
  const math::PixelRun run{
      call.input.data.data(), call.outputs[0].data.data(), 0, pixels_in(call.input.layout), 1,
      call.second.data.data()};
  if (conversion.kind != Kind::normalise || conversion.from != ElementType::u8 || table_ ||
      run.end < kByteLevels)
    return math::convert_run(conversion, run);
  math::visit_channels(conversion.channels_in, [&](auto channels) {
    constexpr int kChannels = decltype(channels)::kValue;
    conversion.to == ElementType::f32 ? normalise_bytes<float, kChannels>(conversion, run)
                                      : normalise_bytes<math::Half, kChannels>(conversion, run);
  });
}

double white_level(const Layout& layout) {
  if (layout.type == ElementType::u16) return 65535;
  return is_float(layout.type) && layout.is_image && !layout.is_in_levels ? 1 : 255;
}

bool is_unbounded(const Layout& layout) {
  return layout.type != ElementType::u8 && layout.type != ElementType::u16;
}

White white_of(const Layout& layout, const Annotations& annotations) {
  if (!is_unbounded(layout)) return layout.type == ElementType::u8 ? White::u8 : White::u16;
  return annotations.white == White::unknown && white_level(layout) == 1 ? White::one : annotations.white;
}

Quantising quantising_for(const Layout& layout, const Annotations& annotations, ElementType type) {
  const double top = white_level({type});
  const White white = white_of(layout, annotations);
  if (const auto& range = annotations.range;
      range && type == ElementType::u8 && white != White::u8 && white != White::linear)
    return {top / (range->high - range->low), range->low};
  if (white >= White::one) return {top, 0, white == White::linear, true};
  // Floats from 8 bits are not stretched to 16, since nothing tells them from floats of 16 in a file.
  return {white == White::u16 ? top / 65535 : layout.type == ElementType::u8 ? top / 255 : 1};
}

Slot plan_cast(Program& program, Slot slot, ElementType type) {
  const Layout layout = program.layout(slot);
  if (layout.type == type) return slot;
  require_real(layout.type);
  Layout result = with_type(layout, type);
  result.is_in_levels = layout.is_image && (layout.is_in_levels || !is_float(layout.type));
  return add_conversion(program, slot, result, {.kind = Kind::retype});
}

Slot plan_sample_type(Program& program, Slot slot) {
  return math::is_sample_type(program.layout(slot).type) ? slot : plan_cast(program, slot, ElementType::f32);
}

Slot plan_label_type(Program& program, Slot slot) {
  const ElementType type = program.layout(slot).type;
  return !is_float(type) && size_of(type) > 2 ? plan_cast(program, slot, ElementType::f64)
                                              : plan_sample_type(program, slot);
}

Slot plan_depth(Program& program, Slot slot, ElementType type, const Quantising& quantising) {
  const Layout layout = program.layout(slot);
  if (layout.type == type) return slot;
  require_real(layout.type);
  Layout result = with_type(layout, type);
  result.is_in_levels = false;
  if (!quantising.is_linear)
    return add_conversion(program, slot, result,
                          {.kind = Kind::retype, .scale = quantising.scale, .offset = quantising.offset});
  const bool is_8_bit = type == ElementType::u8;
  result.type = is_8_bit ? ElementType::u16 : ElementType::u32;
  const double top = is_8_bit ? math::kFullScale<std::uint16_t> : math::kFullScale<std::uint32_t>;
  return plan_from_linear(program,
                          add_conversion(program, slot, result, {.kind = Kind::retype, .scale = top}));
}

Slot plan_normalise(Program& program, Slot slot, ElementType type, double white, std::span<const double> mean,
                    std::span<const double> deviation) {
  slot = plan_sample_type(program, slot);
  const Layout layout = program.layout(slot);
  const auto channels = static_cast<std::size_t>(pictures_of(layout).channels);
  const auto spread = [&](std::string_view option, std::span<const double> values, float* each) {
    if (values.size() > 1 && values.size() != channels) {
      const std::string mend = values.size() == 4   ? message("add `channels` rgba")
                               : values.size() == 3 ? message("add `channels` rgb")
                                                    : "give one, or one for each channel";
      fail(ErrorCode::mismatch, "{} has {} values, and the picture has {} channel{}; {}",
           spell_option(option), values.size(), channels, channels == 1 ? "" : "s", mend);
    }
    for (std::size_t c = 0; c < channels && !values.empty(); ++c)
      each[c] = static_cast<float>(values[c % values.size()]);
  };
  math::Conversion conversion{.kind = Kind::normalise, .white = white};
  if (channels <= kMostColorChannels) {
    spread("mean", mean, conversion.mean);
    spread("std", deviation, conversion.deviation);
    return add_conversion(program, slot, with_type(layout, type), conversion);
  }
  std::vector<float> table(channels, 0);
  table.resize(2 * channels, 1);
  spread("mean", mean, table.data());
  spread("std", deviation, &table[channels]);
  const ByteView bytes = bytes_of<float>(table);
  return add_conversion(program, slot, with_type(layout, type), conversion,
                        std::make_shared<Bytes>(bytes.begin(), bytes.end()));
}

Slot plan_recolor(Program& program, Slot slot, std::shared_ptr<const Bytes> tables) {
  if (!tables) return slot;
  return add_conversion(program, slot, program.layout(slot), {.kind = Kind::recolor}, std::move(tables));
}

Slot plan_channels(Program& program, Slot slot, int channels, Color background,
                   const ColorEncoding& encoding) {
  const int given = pictures_of(program.layout(slot)).channels;
  if (given == channels) return slot;
  if (given > kMostColorChannels) {
    fail(ErrorCode::mismatch,
         "its {} channels are bands of data, and have no gray or colour; take some with 'warpline tensor "
         "slice' first",
         given);
  }
  slot = plan_sample_type(program, slot);
  const Layout layout = program.layout(slot);
  math::Conversion conversion{.kind = Kind::rechannel, .white = white_level(layout)};
  if (given % 2 == 0 && channels % 2 == 1 && layout.extra_bands == 0)
    std::ranges::copy(levels_of(background, layout, encoding), conversion.background);
  return add_conversion(program, slot, with_channels(layout, channels), conversion);
}

Slot plan_palette_gray(Program& program, Slot slot, const Palette& palette) {
  std::array<std::uint16_t, Palette::kMostEntries> grays{};
  std::ranges::transform(palette.entries, grays.begin(), [](const Palette::Entry& entry) {
    return 257 * math::luma(entry[0], entry[1], entry[2]);
  });
  const ByteView table = bytes_of<std::uint16_t>(grays);
  // That conversion is a plain lookup.
  return add_conversion(program, slot, with_type(program.layout(slot), ElementType::u16),
                        {.kind = Kind::to_linear}, std::make_shared<Bytes>(table.begin(), table.end()));
}

Slot plan_premultiply(Program& program, Slot slot) {
  return plan_alpha(program, slot, Kind::premultiply);
}

Slot plan_unpremultiply(Program& program, Slot slot) {
  return plan_alpha(program, slot, Kind::unpremultiply);
}

Slot plan_to_linear(Program& program, Slot slot) {
  const Layout layout = program.layout(slot);
  if (is_float(layout.type)) return slot;
  const ElementType linear = layout.type == ElementType::u8 ? ElementType::u16 : ElementType::u32;
  return add_conversion(program, slot, with_type(layout, linear), {.kind = Kind::to_linear},
                        linear_table(layout.type));
}

Slot plan_from_linear(Program& program, Slot slot) {
  const Layout layout = program.layout(slot);
  if (is_float(layout.type)) return slot;
  const ElementType encoded = layout.type == ElementType::u16 ? ElementType::u8 : ElementType::u16;
  return add_conversion(program, slot, with_type(layout, encoded), {.kind = Kind::from_linear},
                        linear_table(encoded));
}

}  // namespace warpline
