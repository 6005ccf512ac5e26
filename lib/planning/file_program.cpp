#include "planning/file_program.h"

#include <algorithm>

namespace warpline {
namespace {

/// Appends the outputs of one format, and returns the rule of its level check if it needs one.
std::optional<LevelCheck::Rule> plan_outputs(FileProgram& planned, const StepPlan& last,
                                             const Storing& storing, std::span<const OutputPort> ports,
                                             Storing::Parameters parameters) {
  std::optional<LevelCheck::Rule> rule;
  for (std::size_t i = 0; i < last.outputs.size(); ++i) {
    const std::size_t label = i / ports.size();
    const std::size_t tag = i % ports.size();
    Storing::Stored stored = storing.plan(planned.program, last.outputs[i],
                                          last.annotations[label % last.annotations.size()], parameters);
    planned.outputs.push_back({ports[tag].name, storing.format(), label, tag,
                               planned.program.keep(stored.slot), std::move(stored.annotations)});
    rule = stored.check;
  }
  if (last.rounding_stats) rule = {.had_that_depth = last.annotations.front().white == White::u8};
  return rule;
}

}  // namespace

void PlannedCheck::add_results(LevelCheck& check, std::span<const Payload> results) const {
  if (!result) return;
  if (!rounded) return check.add(results[*result]);
  check.add(*results[*result].data.as<math::RoundingStats>(), results[*rounded].layout.bytes());
}

FileProgram plan_file(const FileFacts& file, const Chain& chain) {
  FileProgram planned{Program(file.decoded, file.threads)};
  Program& program = planned.program;
  const StepTraits& traits = chain.back().traits;
  const auto stores_bytes = [&](Format format) { return chain.storing(format).stores_bytes(); };

  const Slot loaded =
      chain.loading().plan(program, file.color_tables, file.orientation, file.annotations.nodata);
  GraphPlan steps =
      chain.graph().plan(program,
                         {loaded, file.full_size, std::ranges::any_of(file.formats, stores_bytes),
                          file.has_needed_rows_only, file.annotations},
                         file.arguments);
  // A step that rounds its own result must also run unrounded for the formats that keep more.
  std::optional<GraphPlan> unrounded;
  if (steps.last.rounding_stats && !std::ranges::all_of(file.formats, stores_bytes))
    unrounded = chain.graph().replan_last(program, steps);
  const auto plan_for = [&](Format format) -> const GraphPlan& {
    return unrounded && !stores_bytes(format) ? *unrounded : steps;
  };
  if (const auto& transforms = steps.last.annotations.front().transforms; !transforms.empty())
    planned.transform = transforms.back();

  program.begin_phase();
  // The spectrum of one picture has four axes too, so computed floats are a batch only if the input was one.
  const Storing::Parameters parameters{traits.role() != OutputRole::floats || is_batch(file.decoded),
                                       file.splits_batches, file.formats.size() > 1};
  for (const Format format : file.formats) {
    const std::size_t first = planned.outputs.size();
    const StepPlan& last = plan_for(format).last;
    const auto rule = plan_outputs(planned, last, chain.storing(format), traits.arrays(), parameters);
    if (!rule) continue;
    for (FileOutput& output : std::span(planned.outputs).subspan(first)) output.check = planned.checks.size();
    planned.checks.push_back(
        {format, *rule, std::nullopt, last.rounding_stats ? std::optional(first) : std::nullopt});
  }
  // A picture may come down encoded, but the floats that other steps observe come down as they are.
  planned.observations = Observations::keep(program, steps.last, traits.role() != OutputRole::picture);
  for (PlannedCheck& check : planned.checks) {
    const GraphPlan& source = plan_for(check.format);
    if (const std::optional<Slot> judged =
            source.last.rounding_stats ? source.last.rounding_stats : source.computed)
      check.result = program.keep(*judged);
  }
  planned.cuts = std::move(steps.cuts);
  return planned;
}

}  // namespace warpline
