#include "planning/storing.h"

#include "core/error.h"
#include "ops/convert/picture_steps.h"
#include "ops/tensor/runs_action.h"
#include "planning/format_options.h"

namespace warpline {
namespace {

using enum ElementType;

int stored_channels(int channels, const FormatFacts& format) {
  if (channels > kMostColorChannels) return channels;
  if (channels < 3 && !format.holds_gray) channels += 2;
  if (channels % 2 == 0 && !format.holds_alpha) return channels - 1;
  return channels == 2 && !format.holds_gray_alpha ? 4 : channels;
}

/// Such an image is stored in its own type: one that is signed or has 32 bits gets this far only for TIFF.
bool is_integer_image(const Layout& layout) {
  return layout.is_image && !is_float(layout.type) && size_of(layout.type) <= 4;
}

}  // namespace

/// Brings a result to a depth and to channels that one format holds. It takes Storing::Parameters.
class FormatStep final : public Step {
 public:
  FormatStep(const BatchOptions& options, Format format, const StepTraits& last_step)
      : options_(options),
        format_(facts_of(format)),
        is_picture_(last_step.role() == OutputRole::picture),
        is_floats_(last_step.role() == OutputRole::floats),
        is_inverse_(last_step.transform.role == TransformRole::inverse && is_picture_),
        depth_(depth_asked(options, format)) {}

  StepTraits traits() const override { return {.name = "format", .input = {.kind = InputKind::array}}; }
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

  /// Returns nothing if the type is stored as it is.
  std::optional<ElementType> stored_depth(ElementType type, White white, bool is_hdr) const;
  /// Returns nothing if the samples are stored in their own type.
  std::optional<LevelCheck::Rule> depth_change(const Layout& layout, const Annotations& annotations,
                                               bool is_hdr) const;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
  bool is_array() const { return format_.encode == nullptr; }
  void check_format_holds(const Program& program, Slot slot, const Annotations& annotations) const;
  Slot plan_exact_type(Program& program, Slot slot) const;
  Slot plan_picture(Program& program, Slot slot, const Annotations& annotations,
                    const StepInput& input) const;

  const BatchOptions& options_;
  const FormatFacts& format_;
  /// These tell the role of the results.
  bool is_picture_;
  bool is_floats_;
  /// The pictures come from an inverse transform.
  bool is_inverse_;
  /// The bits of a sample that the options ask for.
  std::optional<int> depth_;
};

std::optional<Outline> FormatStep::shape(Outline input, const StepInput& given) const {
  if (is_array()) return input;
  const Storing::Parameters& parameters = *given.parameters<Storing::Parameters>();
  const bool holds_batch =
      parameters.may_be_batch && (parameters.splits_batches || format_.format == Format::tiff);
  const bool is_one_or_batch = input.narrow_to_picture();
  const int channels = is_one_or_batch && input.rank() > 2 ? static_cast<int>(input.shape.back().least) : 1;
  if (!is_picture_ && ((input.rank() == 4 && !holds_batch) ||
                       (is_one_or_batch && stored_channels(channels, format_) != channels)))
    fail(ErrorCode::mismatch, "{} does not hold the shape {}; use `format` npy", format_.name,
         to_string(input));
  if (!is_one_or_batch)
    fail(ErrorCode::mismatch, "the shape {} is not one picture; use `format` npy", to_string(input));
  if (input.rank() == 4 && !input.shape[0].narrow({1, holds_batch ? INT64_MAX : 1})) {
    fail(ErrorCode::mismatch, "a batch of {} pictures does not fit one {} file; use `format` npy{}",
         input.shape[0].least, format_.name,
         input.shape[0].least > 1 ? message(" or tiff, or put {{n}} in `name` for a file each") : "");
  }
  if (const int stored = stored_channels(channels, format_); stored != channels) {
    const bool keeps_axis = input.rank() == 4 || stored > 1;
    input.shape.resize(input.height_axis() + 2);
    if (keeps_axis) input.shape.push_back(Lengths::exactly(stored));
  }
  return input;
}

std::optional<ElementType> FormatStep::stored_depth(ElementType type, White white, bool is_hdr) const {
  const bool is_integer = type == u8 || type == u16;
  // A stack of pictures that went through a transform and back has their depth.
  const bool is_restored = options_.stack && is_picture_ && !float_type(options_.array) &&
                           (white == White::u8 || white == White::u16);
  if (!depth_ && !is_restored && (is_array() || (format_.holds_floats && !is_integer))) return std::nullopt;
  const bool wants_16 = depth_ ? *depth_ == 16 : white == White::u16;
  return wants_16 && (format_.holds_16_bits || is_hdr) ? u16 : u8;
}

std::optional<LevelCheck::Rule> FormatStep::depth_change(const Layout& layout, const Annotations& annotations,
                                                         bool is_hdr) const {
  const White white = white_of(layout, annotations);
  const std::optional<ElementType> depth =
      is_picture_ ? stored_depth(layout.type, white, is_hdr) : std::nullopt;
  if (!depth || depth == layout.type) return std::nullopt;
  return LevelCheck::Rule{quantising_for(layout, annotations, *depth), *depth,
                          white == (depth == u8 ? White::u8 : White::u16)};
}

void FormatStep::check_format_holds(const Program& program, Slot slot, const Annotations& annotations) const {
  const Layout layout = program.layout(slot);
  const Pictures pictures = pictures_of(layout);
  if (std::max(pictures.width, pictures.height) > format_.longest_side) {
    fail(ErrorCode::too_large, "{}x{} is more than {} holds ({} a side); use `format` png", pictures.width,
         pictures.height, format_.name, format_.longest_side);
  }
  check_pixel_limit(pictures.size(), options_.max_pixels, "the output");
  if (pictures.channels > kMostColorChannels && !format_.holds_bands) {
    fail(ErrorCode::mismatch, "{} does not hold {} channels; keep them with `format` tiff or npy{}",
         format_.name, pictures.channels,
         pictures.channels - layout.extra_bands == 3
             ? message(", or take the colours alone with `channels` rgb")
             : "");
  }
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
Slot FormatStep::plan_exact_type(Program& program, Slot slot) const {
  const Layout layout = program.layout(slot);
  const ElementType type = layout.type;
  const bool fits_float = type != i64 && type != u64 && !is_complex(type);
  if (type != u8 && !(type == u16 ? format_.holds_16_bits : fits_float && format_.holds_floats))
    fail(ErrorCode::mismatch, "{} would round these {} values; use `format` npy", format_.name,
         name_of(type));
  return is_integer_image(layout) ? slot : plan_label_type(program, slot);
}

Slot FormatStep::plan_picture(Program& program, Slot slot, const Annotations& annotations,
                              const StepInput& input) const {
  Layout layout = program.layout(slot);
  if (layout.type != i32 && layout.type != u32 && !is_integer_image(layout))
    slot = plan_label_type(program, slot);
  const int channels = pictures_of(layout).channels;
  slot = plan_channels(program, slot, stored_channels(channels, format_), options_.background,
                       annotations.encoding);
  layout = program.layout(slot);
  // Of an array, only the integers of a picture can have alpha.
  const bool gains_band = !layout.is_image && channels % 2 == 0 && layout.extra_bands == 0 &&
                          (!is_picture_ || is_unbounded(layout));
  const bool gains_levels = is_inverse_ && is_float(layout.type) && !layout.is_in_levels &&
                            white_of(layout, annotations) < White::one;
  if (!gains_band && !gains_levels) return slot;
  if (gains_band) layout.extra_bands = 1;
  if (gains_levels) layout.is_in_levels = true;
  if (slot == input.slot && input.parameters<Storing::Parameters>()->is_shared)
    return plan_copy(program, slot, layout);
  program.relabel(slot, layout);
  return slot;
}

StepPlan FormatStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  Slot slot = input.slot;
  if (!is_array() && !is_picture_) slot = plan_exact_type(program, slot);
  if (!is_array()) check_format_holds(program, slot, input.annotations);
  Annotations annotations = is_floats_ ? Annotations{.nodata = input.annotations.nodata} : input.annotations;
  if (options_.dpi)
    annotations.resolution =
        *options_.dpi > 0 ? std::optional(Resolution{*options_.dpi, *options_.dpi}) : std::nullopt;

  Layout layout = program.layout(slot);
  if (const auto change =
          depth_change(layout, annotations, input.parameters<Storing::Parameters>()->is_hdr)) {
    slot = plan_depth(program, slot, change->stored, change->quantising);
    layout.type = change->stored;
    // The mark and the range hold only where the values are unchanged.
    const bool is_scaled = change->quantising.scale != 1;
    const double nodata = annotations.nodata.value_or(-1);
    if (is_scaled || !(nodata >= 0 && nodata <= white_level({change->stored}))) annotations.nodata.reset();
    if (is_scaled) annotations.range.reset();
    annotations.white = White::unknown;
  }
  if (layout.type == u8) annotations.range.reset();
  if (!is_array()) {
    slot = plan_picture(program, slot, annotations, input);
  } else if (!float_type(options_.array) && layout.is_image && size_of(layout.type) <= 2) {
    slot = plan_sample_type(program, slot);
  }
  return {.outputs = {slot}, .annotations = {std::move(annotations)}};
}

bool holds_palette(const FormatFacts& format, const Palette& palette) {
  return format.palettes >=
         (palette.has_transparency() ? FormatFacts::Palettes::any : FormatFacts::Palettes::opaque);
}

Storing::Storing(const BatchOptions& options, Format format, const StepTraits& last_step) : format_(format) {
  auto format_step = std::make_unique<FormatStep>(options, format, last_step);
  format_step_ = format_step.get();
  graph_.add(std::move(format_step));
  if (format != Format::npy) return;
  const ArrayOptions& array = options.array;
  if (const auto type = float_type(array))
    graph_.add(std::make_unique<NormaliseStep>(*type, array.mean, array.deviation));
  if (array.order == AxisOrder::chw) graph_.add(std::make_unique<ChannelsFirstStep>());
}

bool Storing::stores_bytes() const {
  return format_step_->stored_depth(f32, White::unknown, false) == u8;
}

Storing::Stored Storing::plan(Program& program, Slot slot, const Annotations& annotations,
                              Parameters parameters) const {
  const Layout layout = program.layout(slot);
  const StepArguments arguments{.parameters = parameters};
  StepPlan last = graph_.plan(program, {.slot = slot, .annotations = annotations}, {&arguments, 1}).last;
  return {
      last.outputs.front(), std::move(last.annotations.front()),
      layout.type == u8 ? std::nullopt : format_step_->depth_change(layout, annotations, parameters.is_hdr)};
}

}  // namespace warpline
