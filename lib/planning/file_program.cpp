#include "planning/file_program.h"

#include <cmath>

#include "core/error.h"
#include "ops/convert/nodata.h"
#include "planning/loading.h"
#include "planning/storing.h"

namespace warpline {
namespace {

/// Whether its result has other values than its input, and not just those moved or filtered.
bool computes_values(const StepTraits& step) {
  return step.yield == Yield::floats || step.yield == Yield::indices || step.needs_all_samples;
}

/// A transform's result is a plain array, so its note says which of the picture's channels are data.
void carry_bands(Program& program, const StepInput& input, StepPlan& plan) {
  const std::vector<TransformNote>& before = input.annotations.transforms;
  std::vector<TransformNote>& after = plan.annotations.front().transforms;
  if (after.size() > before.size()) after.back().extra_bands = program.layout(input.slot).extra_bands;
  if (after.size() >= before.size()) return;
  Layout layout = program.layout(plan.outputs.front());
  const int bands = before.back().extra_bands;
  if (bands <= 0 || !is_picture(layout)) return;
  if (const int colors = pictures_of(layout).channels - bands; colors != 1 && colors != 3) return;
  layout.extra_bands = bands;
  program.relabel(plan.outputs.front(), layout);
}

/// The plan has annotations, whether or not the step gave any.
StepPlan plan_step(Program& program, const Link& link, StepInput input) {
  const StepTraits& traits = link.traits;
  if (auto& nodata = input.annotations.nodata; nodata && computes_values(traits)) {
    input.slot = plan_hide_nodata(program, input.slot, *nodata);
    nodata = NAN;
  }
  StepPlan plan = link.step->plan(program, input);
  if (plan.annotations.empty()) plan.annotations = {input.annotations};
  if (traits.needs_all_samples) carry_bands(program, input, plan);
  // Only a transform of all samples and its inverse bring back the scale that the numbers had.
  if (Annotations& result = plan.annotations.front(); computes_values(traits)) {
    if (traits.transform != TransformRole::inverse) result.white = White::unknown;
    if (!traits.needs_all_samples || traits.transform == TransformRole::none) result.range.reset();
  }
  return plan;
}

}  // namespace

FileProgram plan_file(const FileFacts& file, const Chain& chain, const BatchOptions& options) {
  FileProgram planned{Program(file.decoded, file.threads)};
  Program& program = planned.program;
  const Storing storing(options, file.format, chain.back().traits);
  StepPlan last{.outputs = {plan_loading(program, file.color_tables, file.orientation,
                                         file.annotations.nodata, options)},
                .annotations = {file.annotations}};
  std::optional<Slot> judged;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    program.begin_phase();
    try {
      last = plan_step(program, chain[i],
                       {last.outputs.front(), i == 0 ? file.full_size : std::nullopt,
                        storing.stores_bytes() && i + 1 == chain.size(), file.operands[i],
                        i == 0 && file.has_needed_rows_only, last.annotations.front()});
    } catch (const InputError& error) {
      if (chain.size() == 1) throw;
      fail(error.code(), "step {} ({}): {}", i + 1, chain[i].traits.name, error.what());
    }
    planned.cuts.push_back(last.cut);
    if (computes_values(chain[i].traits) || chain[i].traits.yield == Yield::elements)
      judged = last.outputs.front();
  }
  if (const auto& transforms = last.annotations.front().transforms; !transforms.empty())
    planned.transform = transforms.back();

  program.begin_phase();
  for (std::size_t i = 0; i < last.outputs.size(); ++i) {
    Annotations& annotations =
        planned.annotations.emplace_back(last.annotations[i % last.annotations.size()]);
    const Storing::Stored stored = storing.plan(program, last.outputs[i], annotations);
    program.keep(stored.slot);
    planned.check = stored.check;
  }
  if (last.tally) {
    planned.check = {.had_that_depth = last.annotations.front().white == White::u8};
    planned.tally = program.keep(*last.tally);
  } else if (planned.check && judged) {
    planned.judged = program.keep(*judged);
  }
  for (const Slot slot : last.recorded) program.keep(slot);
  planned.output_count = last.outputs.size();
  planned.record = last.record;
  planned.recorded_count = last.recorded.size();
  return planned;
}

}  // namespace warpline
