#include "planning/file_program.h"

#include <algorithm>

#include "ops/convert/convert.h"

namespace warpline {
namespace {

std::optional<Placement> placement_of(const Program& program, const GraphPlan& steps, std::size_t output,
                                      OutputRole role, Format format) {
  const Layout layout = program.layout(steps.last.outputs[output]);
  if (!has_pixels(layout) || (role != OutputRole::picture && !layout.is_image && format == Format::npy))
    return std::nullopt;
  Placement placement{pictures_of(layout).size()};
  if (role <= OutputRole::elements && steps.last.annotations.front().transforms.empty()) {
    placement.matrix = steps.map_to(output);
    placement.awaits_record = steps.last.is_mapped_by_record;
  }
  return placement;
}

/// Appends one part's outputs in one format, and their level check if they need one. That check's `result` is
/// still a slot.
void plan_outputs(FileProgram& planned, const GraphPlan& steps, std::size_t part, const Storing& storing,
                  std::span<const OutputPort> ports, Storing::Parameters parameters) {
  const StepPlan& last = steps.last;
  const std::size_t first = planned.outputs.size();
  std::optional<LevelCheck::Rule> rule;
  for (std::size_t i = 0; i < last.outputs.size(); ++i) {
    const std::size_t label = i / ports.size();
    const std::size_t tag = i % ports.size();
    const std::optional<Placement> placement =
        placement_of(planned.program, steps, i, ports[tag].role, storing.format());
    Storing::Stored stored = storing.plan(planned.program, last.outputs[i],
                                          last.annotations[label % last.annotations.size()], parameters);
    planned.outputs.push_back({ports[tag].name, storing.format(), label, tag,
                               planned.program.keep(stored.slot), std::move(stored.annotations), part,
                               placement});
    rule = stored.check;
  }
  if (last.rounding_stats) rule = {.had_that_depth = last.annotations.front().white == White::u8};
  const std::optional<Slot> judged = last.rounding_stats ? last.rounding_stats : steps.computed;
  // The input need be judged only once.
  if (!rule || (part > 0 && !judged)) return;
  planned.checks.push_back(
      {storing.format(), *rule, judged, last.rounding_stats ? std::optional(first) : std::nullopt});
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

  Annotations annotations = file.annotations;
  Slot loaded = chain.loading().plan(program, file.color_tables, file.orientation, annotations);
  if (const Layout layout = program.layout(loaded); chain.loads_8_bits() && layout.type != ElementType::u8) {
    loaded =
        plan_depth(program, loaded, ElementType::u8, quantising_for(layout, annotations, ElementType::u8));
    annotations = {.resolution = annotations.resolution};
  }
  std::vector<GraphPlan> parts =
      chain.graph().plan_parts(program,
                               {loaded, file.full_size, std::ranges::any_of(file.formats, stores_bytes),
                                file.has_needed_part_only, std::move(annotations)},
                               file.arguments);
  // Coefficients have no pixels that a result could be placed on.
  if (chain.front().traits.input.is_numeric_result) {
    for (GraphPlan& part : parts) part.map_to_last.reset();
  }
  // A step that rounds its own result must also run unrounded for the formats that keep more.
  std::vector<GraphPlan> unrounded;
  if (parts.front().last.rounding_stats && !std::ranges::all_of(file.formats, stores_bytes)) {
    for (const GraphPlan& part : parts) unrounded.push_back(chain.graph().replan_last(program, part));
  }
  if (const auto& transforms = parts.front().last.annotations.front().transforms; !transforms.empty())
    planned.transform = transforms.back();

  program.begin_phase();
  // The spectrum of one picture has four axes too, so computed floats are a batch only if the input was one.
  const Storing::Parameters parameters{traits.role() != OutputRole::floats || is_batch(file.decoded),
                                       file.splits_batches, file.formats.size() > 1,
                                       file.annotations.encoding != nullptr};
  for (const Format format : file.formats) {
    const std::vector<GraphPlan>& plans = unrounded.empty() || stores_bytes(format) ? parts : unrounded;
    for (std::size_t part = 0; part < plans.size(); ++part)
      plan_outputs(planned, plans[part], part, chain.storing(format), traits.arrays(), parameters);
  }
  // A picture may come down encoded, but the floats that other steps observe come down as they are.
  planned.observations =
      Observations::keep(program, parts.front().last, traits.role() != OutputRole::picture);
  for (PlannedCheck& check : planned.checks) {
    if (check.result) check.result = program.keep(*check.result);
  }
  planned.view = parts.front().view;
  if (!planned.view.matrix && has_pixels(program.layout(loaded)))
    planned.view = {file.full_size.value_or(pictures_of(program.layout(loaded)).size()), kSamePlace};
  planned.cuts = std::move(parts.front().cuts);
  return planned;
}

}  // namespace warpline
