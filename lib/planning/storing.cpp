#include "planning/storing.h"

#include "core/error.h"
#include "ops/convert/nodata.h"
#include "ops/tensor/transpose.h"
#include "planning/format_options.h"

namespace warpline {
namespace {

using enum ElementType;

int stored_channels(int channels, const FormatFacts& format) {
  if (channels < 3 && !format.holds_gray) channels += 2;
  if (channels % 2 == 0 && !format.holds_alpha) return channels - 1;
  return channels == 2 && !format.holds_gray_alpha ? 4 : channels;
}

/// Such an image is stored in its own type: one that is signed or has 32 bits gets this far only for TIFF.
bool is_integer_image(const Layout& layout) {
  return layout.is_image && !is_float(layout.type) && size_of(layout.type) <= 4;
}

}  // namespace

bool holds_palette(const FormatFacts& format, const Palette& palette) {
  return format.palettes >=
         (palette.has_transparency() ? FormatFacts::Palettes::any : FormatFacts::Palettes::opaque);
}

Storing::Storing(const BatchOptions& options, Format format, const StepTraits& last_step)
    : options_(options),
      format_(facts_of(format)),
      yield_(last_step.yield),
      is_inverse_(last_step.transform == TransformRole::inverse && yield_ == Yield::pictures),
      depth_(depth_asked(options, format)) {}

bool Storing::stores_bytes() const {
  return stored_depth(f32, White::unknown) == u8;
}

// Nothing to store the type as it is.
std::optional<ElementType> Storing::stored_depth(ElementType type, White white) const {
  const bool is_integer = type == u8 || type == u16;
  // A stack of pictures that went through a transform and back has their depth.
  const bool is_restored = options_.stack && yield_ == Yield::pictures && !float_type(options_.array) &&
                           (white == White::u8 || white == White::u16);
  if (!depth_ && !is_restored && (format_.encode == nullptr || (format_.holds_floats && !is_integer)))
    return std::nullopt;
  const bool wants_16 = depth_ ? *depth_ == 16 : white == White::u16;
  return wants_16 && format_.holds_16_bits ? u16 : u8;
}

void Storing::check_format_holds(const Program& program, Slot slot, const Annotations& annotations) const {
  const Layout layout = program.layout(slot);
  if (!is_picture(layout))
    fail(ErrorCode::mismatch, "the shape {} is not one picture; use `format` npy", to_string(layout.shape));
  const Pictures pictures = pictures_of(layout);
  if (pictures.count != 1) {
    fail(ErrorCode::mismatch, "a batch of {} pictures does not fit one {} file; use `format` npy",
         pictures.count, format_.name);
  }
  if (std::max(pictures.width, pictures.height) > format_.longest_side) {
    fail(ErrorCode::too_large, "{}x{} is more than {} holds ({} a side); use `format` png", pictures.width,
         pictures.height, format_.name, format_.longest_side);
  }
  check_pixel_limit(pictures.size(), options_.max_pixels, "the output");
  if (layout.extra_bands > 0 && pictures.channels % 2 == 0 && !format_.holds_bands) {
    fail(ErrorCode::mismatch,
         "the last of its {} channels is data and not alpha, which {} does not hold; keep it with `format` "
         "tiff or npy, drop it with `channels` {}, or make it alpha with `channels` rgba",
         pictures.channels, format_.name, pictures.channels == 2 ? "gray" : "rgb");
  }
  if (annotations.palette &&
      !(layout.is_image && program.is_moved_input(slot) && holds_palette(format_, *annotations.palette)))
    fail(ErrorCode::mismatch, "the result has no palette");
}

// Numeric results go into an image file only as a type that holds every value.
Slot Storing::plan_exact_type(Program& program, Slot slot) const {
  const Layout layout = program.layout(slot);
  const ElementType type = layout.type;
  if (is_batch(layout) || (is_picture(layout) && stored_channels(pictures_of(layout).channels, format_) !=
                                                     pictures_of(layout).channels))
    fail(ErrorCode::mismatch, "{} does not hold the shape {}; use `format` npy", format_.name,
         to_string(layout.shape));
  const bool fits_float = type != i64 && type != u64 && !is_complex(type);
  if (type != u8 && !(type == u16 ? format_.holds_16_bits : fits_float && format_.holds_floats))
    fail(ErrorCode::mismatch, "{} would round these {} values; use `format` npy", format_.name,
         name_of(type));
  return is_integer_image(layout) ? slot : plan_label_type(program, slot);
}

Slot Storing::plan_picture(Program& program, Slot slot, const Annotations& annotations) const {
  const ElementType type = program.layout(slot).type;
  if (type != i32 && type != u32 && !is_integer_image(program.layout(slot)))
    slot = plan_label_type(program, slot);
  const int channels = pictures_of(program.layout(slot)).channels;
  slot = plan_channels(program, slot, stored_channels(channels, format_), options_.background);
  Layout layout = program.layout(slot);
  // Of an array, only the integers of a picture can have alpha.
  if (!layout.is_image && channels % 2 == 0 && (yield_ != Yield::pictures || is_unbounded(layout)))
    layout.extra_bands = std::max(layout.extra_bands, 1);
  if (is_inverse_ && is_float(layout.type) && white_of(layout, annotations) < White::one)
    layout.is_in_levels = true;
  program.relabel(slot, layout);
  return slot;
}

Slot Storing::plan_array(Program& program, Slot slot, std::optional<double> nodata) const {
  const ArrayOptions& array = options_.array;
  if (const auto type = float_type(array)) {
    const Layout layout = program.layout(slot);
    if (nodata) slot = plan_hide_nodata(program, slot, *nodata);
    slot = plan_normalise(program, slot, *type, is_unbounded(layout) ? 1 : white_level(layout), array.mean,
                          array.deviation);
  } else if (const Layout layout = program.layout(slot); layout.is_image && size_of(layout.type) <= 2) {
    slot = plan_sample_type(program, slot);
  }
  return array.order == AxisOrder::chw ? plan_channels_first(program, slot) : slot;
}

Storing::Stored Storing::plan(Program& program, Slot slot, Annotations& annotations) const {
  const bool is_array = format_.encode == nullptr;
  if (!is_array && yield_ != Yield::pictures) slot = plan_exact_type(program, slot);
  if (!is_array) check_format_holds(program, slot, annotations);
  if (yield_ == Yield::floats) annotations = {.nodata = annotations.nodata};
  if (options_.dpi)
    annotations.resolution =
        *options_.dpi > 0 ? std::optional(Resolution{*options_.dpi, *options_.dpi}) : std::nullopt;

  Stored stored{slot};
  const Layout layout = program.layout(slot);
  const White white = white_of(layout, annotations);
  if (const auto depth = stored_depth(layout.type, white); depth && depth != layout.type) {
    const Quantising quantising = quantising_for(layout, annotations, *depth);
    if (layout.type != u8)
      stored.check = {quantising, *depth, white == (depth == u8 ? White::u8 : White::u16)};
    slot = plan_depth(program, slot, *depth, quantising);
    // The mark and the range hold only where the values are unchanged.
    const double nodata = annotations.nodata.value_or(-1);
    if (quantising.scale != 1 || !(nodata >= 0 && nodata <= white_level({*depth})))
      annotations.nodata.reset();
    if (quantising.scale != 1) annotations.range.reset();
    annotations.white = White::unknown;
  }
  if (program.layout(slot).type == u8) annotations.range.reset();
  stored.slot =
      is_array ? plan_array(program, slot, annotations.nodata) : plan_picture(program, slot, annotations);
  return stored;
}

}  // namespace warpline
