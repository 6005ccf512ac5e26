#include "engine/file_program.h"

#include "core/error.h"
#include "engine/format_options.h"
#include "engine/loading.h"
#include "io/formats.h"
#include "ops/convert/convert.h"
#include "ops/convert/level_check.h"
#include "ops/tensor/transpose.h"

namespace warpline {
namespace {

void check_format_holds(const Layout& layout, const FormatFacts& format) {
  if (!is_picture(layout))
    fail(ErrorCode::mismatch, "the shape {} is not one picture; use --format npy", to_string(layout.shape));
  const Pictures pictures = pictures_of(layout);
  if (pictures.count != 1) {
    fail(ErrorCode::mismatch, "a batch of {} pictures does not fit one {} file; use --format npy",
         pictures.count, format.name);
  }
  if (std::max(pictures.width, pictures.height) > format.longest_side) {
    fail(ErrorCode::too_large, "{}x{} is more than {} holds ({} a side); use --format png", pictures.width,
         pictures.height, format.name, format.longest_side);
  }
}

/// The integer type to store `type` in, or nothing to store it as it is.
std::optional<ElementType> stored_depth(ElementType type, const FormatFacts& format,
                                        std::optional<int> depth) {
  if (!depth && (format.encode == nullptr ||
                 (format.holds_floats && type != ElementType::u8 && type != ElementType::u16)))
    return std::nullopt;
  const bool wants_16 = depth ? *depth == 16 : type == ElementType::u16;
  return wants_16 && format.holds_16_bits ? ElementType::u16 : ElementType::u8;
}

int stored_channels(int channels, const FormatFacts& format) {
  if (channels < 3 && !format.holds_gray) channels += 2;
  if (channels % 2 == 0 && !format.holds_alpha) return channels - 1;
  return channels == 2 && !format.holds_gray_alpha ? 4 : channels;
}

/// Numeric results go into an image file only as a type that holds every value.
Slot plan_exact_type(Program& program, Slot slot, const FormatFacts& format) {
  using enum ElementType;
  const Layout layout = program.layout(slot);
  const ElementType type = layout.type;
  if (is_batch(layout) || (is_picture(layout) && stored_channels(pictures_of(layout).channels, format) !=
                                                     pictures_of(layout).channels))
    fail(ErrorCode::mismatch, "{} does not hold the shape {}; use --format npy", format.name,
         to_string(layout.shape));
  const bool fits_float = type != i64 && type != u64 && !is_complex(type);
  if (type != u8 && !(type == u16 ? format.holds_16_bits : fits_float && format.holds_floats)) {
    fail(ErrorCode::mismatch, "{} would round these {} values; use --format npy", format.name, name_of(type));
  }
  return type == i32 || type == u32 ? plan_cast(program, slot, f64) : slot;
}

Slot plan_array(Program& program, Slot slot, const ArrayOptions& options) {
  if (const auto type = float_type(options))
    slot = plan_normalise(program, slot, *type, options.mean, options.deviation);
  return options.order == AxisOrder::chw ? plan_channels_first(program, slot) : slot;
}

}  // namespace

FileProgram plan_file(const FileFacts& file, const Chain& chain, const BatchOptions& options) {
  FileProgram planned{Program(file.decoded, file.threads), {}, {}};
  Program& program = planned.program;
  const FormatFacts& format = facts_of(file.format);
  const std::optional<int> bits = depth_asked(options, file.format, chain.back().traits);
  const bool stores_bytes = stored_depth(ElementType::f32, format, bits) == ElementType::u8;
  StepPlan last{{plan_loading(program, file.color_tables, file.orientation, options)}};
  for (std::size_t i = 0; i < chain.size(); ++i) {
    program.begin_phase();
    try {
      last = chain[i].step->plan(program, {last.outputs.front(), i == 0 ? file.full_size : std::nullopt,
                                           stores_bytes && i + 1 == chain.size(), file.operands[i],
                                           i == 0 && file.has_needed_rows_only});
    } catch (const InputError& error) {
      if (chain.size() == 1) throw;
      fail(error.code(), "step {} ({}): {}", i + 1, chain[i].traits.name, error.what());
    }
    planned.cuts.push_back(last.cut);
  }

  program.begin_phase();
  std::vector<Slot> unrounded;
  for (Slot slot : last.outputs) {
    if (format.encode != nullptr && chain.back().traits.yield != Yield::pictures)
      slot = plan_exact_type(program, slot, format);
    const Layout layout = program.layout(slot);
    if (format.encode != nullptr) {
      check_format_holds(layout, format);
      check_pixel_limit(pictures_of(layout).size(), options.max_pixels, "the output");
    }
    if (const auto depth = stored_depth(layout.type, format, bits)) {
      if (is_unbounded(layout)) unrounded.push_back(slot);
      slot = plan_depth(program, slot, *depth);
    }
    if (format.encode != nullptr) {
      slot = plan_channels(program, plan_sample_type(program, slot),
                           stored_channels(pictures_of(layout).channels, format), options.background);
    }
    planned.stored_type = program.layout(slot).type;
    program.keep(format.encode == nullptr ? plan_array(program, slot, options.array) : slot);
  }
  for (const Slot slot : unrounded) planned.unrounded.push_back(program.keep(slot));
  if (last.tally) planned.tally = program.keep(*last.tally);
  for (const Slot slot : last.recorded) program.keep(slot);
  planned.output_count = last.outputs.size();
  planned.record = last.record;
  planned.recorded_count = last.recorded.size();
  return planned;
}

}  // namespace warpline
