#include "ops/convert/convert.h"

#include <array>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "core/layout.h"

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
    conversion.alpha = has_alpha(input);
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
      const double light = encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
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

void require_real(ElementType type) {
  if (is_complex(type)) {
    fail(ErrorCode::unsupported,
         "a complex array is not a picture; take its real part or its magnitude first");
  }
}

double level_of(std::uint8_t component, const Layout& layout) {
  return component * white_level(layout) / 255;
}

}  // namespace

void ConvertAction::run(const HostCall& call) const {
  math::Conversion conversion = conversion_;
  if (table_) conversion.table = table_->data();
  math::convert_run(
      conversion, {call.input.data.data(), call.outputs[0].data.data(), 0, pixels_in(call.input.layout), 1});
}

double white_level(const Layout& layout) {
  if (layout.type == ElementType::u16) return 65535;
  return is_float(layout.type) && layout.is_image ? 1 : 255;
}

bool is_unbounded(const Layout& layout) {
  return layout.type != ElementType::u8 && layout.type != ElementType::u16;
}

bool is_in_levels(const Layout& layout) {
  return !layout.is_image && is_unbounded(layout);
}

Slot plan_cast(Program& program, Slot slot, ElementType type) {
  const Layout layout = program.layout(slot);
  if (layout.type == type) return slot;
  require_real(layout.type);
  return add_conversion(program, slot, with_type(layout, type), {.kind = Kind::retype});
}

Slot plan_sample_type(Program& program, Slot slot) {
  return math::is_sample_type(program.layout(slot).type) ? slot : plan_cast(program, slot, ElementType::f32);
}

Slot plan_depth(Program& program, Slot slot, ElementType type) {
  const Layout layout = program.layout(slot);
  if (layout.type == type) return slot;
  require_real(layout.type);
  const Layout result = with_type(layout, type);

  const double scale = is_in_levels(layout) ? 1 : white_level(result) / white_level(layout);
  return add_conversion(program, slot, result, {.kind = Kind::retype, .scale = scale});
}

Slot plan_normalise(Program& program, Slot slot, ElementType type, std::span<const double> mean,
                    std::span<const double> deviation) {
  slot = plan_sample_type(program, slot);
  const Layout layout = program.layout(slot);
  const auto channels = static_cast<std::size_t>(pictures_of(layout).channels);
  const auto spread = [&](std::string_view option, std::span<const double> values, float* each) {
    if (values.size() > 1 && values.size() != channels) {
      const char* mend = values.size() == 4   ? "add --channels rgba"
                         : values.size() == 3 ? "add --channels rgb"
                                              : "give one, or one for each channel";
      fail(ErrorCode::mismatch, "{} has {} values, and the picture has {} channel{}; {}", option,
           values.size(), channels, channels == 1 ? "" : "s", mend);
    }
    for (std::size_t c = 0; c < channels && !values.empty(); ++c)
      each[c] = static_cast<float>(values[c % values.size()]);
  };
  math::Conversion conversion{.kind = Kind::normalise,
                              .white = is_float(layout.type) ? 1 : white_level(layout)};
  spread("--mean", mean, conversion.mean);
  spread("--std", deviation, conversion.deviation);
  return add_conversion(program, slot, with_type(layout, type), conversion);
}

Slot plan_recolor(Program& program, Slot slot, std::shared_ptr<const Bytes> tables) {
  if (!tables) return slot;
  return add_conversion(program, slot, program.layout(slot), {.kind = Kind::recolor}, std::move(tables));
}

Slot plan_channels(Program& program, Slot slot, int channels, Color background) {
  if (pictures_of(program.layout(slot)).channels == channels) return slot;
  slot = plan_sample_type(program, slot);
  const Layout layout = program.layout(slot);
  return add_conversion(program, slot, with_channels(layout, channels),
                        {.kind = Kind::rechannel,
                         .white = white_level(layout),
                         .background = {level_of(background.red, layout), level_of(background.green, layout),
                                        level_of(background.blue, layout)}});
}

Slot plan_alpha_for(Program& program, Slot slot, Color background) {
  const Layout layout = program.layout(slot);
  if (background.alpha == 255 || !layout.is_image || has_alpha(layout)) return slot;
  return plan_channels(program, slot, pictures_of(layout).channels + 1, background);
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

Bytes pixel_of(Color color, const Layout& layout) {
  const int channels = pictures_of(layout).channels;
  Bytes pixel(channels * size_of(layout.type));
  math::visit_sample_type(layout.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    const auto sample = [&](std::uint8_t component) {
      return math::to_sample<T>(level_of(component, layout));
    };
    std::array<T, 4> samples = {sample(color.red), sample(color.green), sample(color.blue),
                                sample(color.alpha)};
    if (channels < 3) samples = {math::luma(samples[0], samples[1], samples[2]), samples[3]};
    std::memcpy(pixel.data(), samples.data(), pixel.size());
  });
  return pixel;
}

}  // namespace warpline
