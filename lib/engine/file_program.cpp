#include "engine/file_program.h"

#include "core/error.h"
#include "ops/convert/convert.h"
#include "ops/convert/level_check.h"
#include "ops/gather/gather.h"

namespace warpline {
namespace {

Slot plan_loading(Program& program, const FileFacts& file, const BatchOptions& options) {
  Slot slot = Program::kInput;
  if (options.channels != Channels::keep) {
    const int channels = options.channels == Channels::gray ? 1 : options.channels == Channels::rgb ? 3 : 4;
    slot = plan_channels(program, slot, channels, options.background);
  }
  return plan_orient(program, slot, file.orientation);
}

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
  if (channels % 2 == 0 && !format.holds_alpha) return channels - 1;
  return channels == 2 && !format.holds_gray_alpha ? 4 : channels;
}

}  // namespace

FileProgram plan_file(const FileFacts& file, const Steps& steps, const BatchOptions& options) {
  FileProgram planned{Program(file.decoded), {}};
  Program& program = planned.program;
  std::vector<Slot> slots = {plan_loading(program, file, options)};
  const FormatFacts& format = facts_of(file.format);
  const bool stores_bytes = stored_depth(ElementType::f32, format, options.depth) == ElementType::u8;
  for (const auto& step : steps) {
    slots = step->plan(program, {slots.front(), step == steps.front() ? file.full_size : std::nullopt,
                                 file.threads, stores_bytes && step == steps.back()});
  }
  const Slot last = slots.back();
  const bool has_tally = slots.size() > steps.back()->traits().labels.size();
  if (has_tally) slots.pop_back();

  std::vector<Slot> unrounded;
  for (Slot slot : slots) {
    const Layout layout = program.layout(slot);
    if (format.encode != nullptr) check_format_holds(layout, format);
    if (const auto depth = stored_depth(layout.type, format, options.depth)) {
      if (is_unbounded(layout)) unrounded.push_back(slot);
      slot = plan_depth(program, slot, *depth);
    }
    if (format.encode != nullptr) {
      slot = plan_channels(program, plan_sample_type(program, slot),
                           stored_channels(pictures_of(layout).channels, format), options.background);
    }
    program.keep(slot);
  }
  for (const Slot slot : unrounded) planned.unrounded.push_back(program.keep(slot));
  if (has_tally) planned.tally = program.keep(last);
  return planned;
}

}  // namespace warpline
