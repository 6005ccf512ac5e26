#include "planning/graph.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "ops/convert/nodata.h"
#include "planning/bands.h"

namespace warpline {
namespace {

/// Whether the step's result has other values than its input, and not just those moved or filtered.
bool computes_values(const StepTraits& step) {
  return step.role() == OutputRole::floats || step.role() == OutputRole::indices ||
         step.input.needs_all_samples;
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

/// Fails the input if an inverse is given the result of the other command. The modes of `polar` may follow
/// each other freely, since an unwrapped field is still a field, and the gradient of a strip still a strip.
void check_undoes_latest(const TransformTraits& step, const std::vector<TransformNote>& transforms) {
  using enum TransformNote::Kind;
  if (step.role != TransformRole::inverse || transforms.empty()) return;
  // Such a transform leaves no file, and a chain must take what its steps take when they run one by one.
  if (transforms.back().is_assumed()) return;
  const TransformNote::Kind latest = transforms.back().kind;
  if (step.is_dct == (latest == dct)) return;
  if (latest == dct)
    fail(ErrorCode::mismatch, "it holds the coefficients of dct, which polar does not undo; use idct");
  fail(ErrorCode::mismatch, "it is a result of polar, which idct does not undo; use polar `inverse` with {}",
       latest == unwrap ? message("`mode` unwrap") : message("`mode` spectrum if it is a spectrum"));
}

/// Plans one step under the rules that hold for all of them.
StepPlan plan_step(Program& program, const Graph::Node& node, StepInput input) {
  const StepTraits& traits = node.traits;
  check_undoes_latest(traits.transform, input.annotations.transforms);
  const bool computes = computes_values(traits);
  if (auto& nodata = input.annotations.nodata; nodata && computes) {
    input.slot = plan_hide_nodata(program, input.slot, *nodata);
    nodata = NAN;
  }
  StepPlan plan = traits.input.treats_channels_alone ? plan_by_bands(program, *node.step, traits, input)
                                                     : node.step->plan(program, input);
  if (traits.input.kind == InputKind::array && !plan.outputs.empty())
    keep_as_bands(program, input.slot, plan.outputs.front());
  if (plan.annotations.empty()) plan.annotations = {input.annotations};
  if (traits.input.needs_all_samples) carry_bands(program, input, plan);
  // A transform of all samples and its inverse, with any filter between them, leave each pixel in its place.
  const TransformRole role = traits.transform.role;
  if (role == TransformRole::filter || (traits.input.needs_all_samples && role != TransformRole::none))
    plan.maps = {kSamePlace};
  // Only a transform of all samples and its inverse bring back the scale that the numbers had.
  if (Annotations& result = plan.annotations.front(); computes) {
    if (traits.transform.role != TransformRole::inverse) result.white = White::unknown;
    if (!traits.input.needs_all_samples || traits.transform.role == TransformRole::none) result.range.reset();
  }
  return plan;
}

}  // namespace

const Graph::Node& Graph::add(std::unique_ptr<const Step> step, std::span<const std::string_view> operands) {
  for (const OperandPort& port : step->traits().operands) {
    const bool is_given = std::ranges::count(operands, port.name) > 0;
    if (!is_given && !port.is_optional) refuse("{} must give {}", spell_option(port.name), port.meaning);
    if (is_given && port.is_optional) step = step->with_operand(port.name);
  }
  StepTraits traits = step->traits();
  // A name's {size} is the latest that a step was given.
  if (!nodes_.empty() && traits.labels.front().empty()) traits.labels = nodes_.back().traits.labels;
  return nodes_.emplace_back(Node{std::move(step), std::move(traits)});
}

void Graph::add_conditional(std::unique_ptr<const Step> step) {
  add(std::move(step));
  nodes_.back().needs_parameters = true;
}

std::optional<Homography> GraphPlan::map_to(std::size_t label) const {
  if (last.is_mapped_by_record) return map_to_last;
  if (!map_to_last || last.maps.empty()) return std::nullopt;
  return followed_by(*map_to_last, last.maps[label % last.maps.size()]);
}

GraphPlan Graph::plan(Program& program, StepInput input, std::span<const StepArguments> arguments) const {
  return std::move(plan_parts(program, std::move(input), arguments).front());
}

std::vector<GraphPlan> Graph::plan_parts(Program& program, StepInput input,
                                         std::span<const StepArguments> arguments) const {
  const bool is_stored_as_bytes = input.is_stored_as_bytes;
  std::vector<GraphPlan> parts(1);
  parts.front().last_input = std::move(input);
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const StepArguments* own = i < arguments.size() ? &arguments[i] : nullptr;
    if (nodes_[i].needs_parameters && (own == nullptr || !own->parameters.has_value())) continue;
    if (own != nullptr && own->parts > 1) parts.assign(own->parts, GraphPlan(parts.front()));
    if (has_users_steps_) program.begin_phase();
    for (std::size_t part = 0; part < parts.size(); ++part) {
      GraphPlan& planned = parts[part];
      StepInput& next = planned.last_input;
      if (!planned.last.outputs.empty()) {
        planned.map_to_last = planned.map_to(0);
        next = {.slot = planned.last.outputs.front(), .annotations = planned.last.annotations.front()};
      }
      next.is_stored_as_bytes = is_stored_as_bytes && i + 1 == nodes_.size();
      next.arguments = own;
      next.part = part;
      plan_node(i, program, planned);
      if (!has_users_steps_) continue;
      planned.cuts.push_back(planned.last.cut);
      if (nodes_[i].traits.role() != OutputRole::picture || planned.last.is_mapped_by_record) continue;
      const Layout layout = program.layout(planned.last.outputs.front());
      if (const auto map = planned.map_to(0); map && has_pixels(layout))
        planned.view = {pictures_of(layout).size(), map};
    }
  }
  // Where every step was passed by, the input is the result.
  if (GraphPlan& only = parts.front(); only.last.annotations.empty())
    only.last = {.outputs = {only.last_input.slot}, .annotations = {only.last_input.annotations}};
  return parts;
}

GraphPlan Graph::replan_last(Program& program, GraphPlan planned) const {
  planned.last_input.is_stored_as_bytes = false;
  plan_node(nodes_.size() - 1, program, planned);
  return planned;
}

void Graph::plan_node(std::size_t index, Program& program, GraphPlan& planned) const {
  const StepTraits& traits = nodes_[index].traits;
  try {
    planned.last = plan_step(program, nodes_[index], planned.last_input);
  } catch (const InputError& error) {
    if (!has_users_steps_ || nodes_.size() == 1) throw;
    fail(error.code(), "step {} ({}): {}", index + 1, traits.name, error.what());
  }
  if (computes_values(traits) || traits.role() == OutputRole::elements)
    planned.computed = planned.last.outputs.front();
}

Observations Observations::keep(Program& program, const StepPlan& plan, bool shares_results) {
  Observations kept{.host_stage = plan.host_stage};
  for (const auto& [name, slot] : plan.observed) {
    const std::vector<Slot>& results = program.results();
    const auto index = static_cast<std::size_t>(std::ranges::find(results, slot) - results.begin());
    kept.indices.set(name, shares_results && index < results.size() ? index : program.keep(slot));
  }
  return kept;
}

Named<Payload> Observations::values(std::span<const Payload> results) const {
  Named<Payload> named;
  for (const auto& [name, index] : indices) named.set(name, results[index]);
  return named;
}

HostOutputs Observations::host_outputs(std::span<const Payload> results) const {
  return host_stage ? host_stage(values(results)) : HostOutputs();
}

Outlines possible_results(const Graph::Node& node, const Outlines& inputs, const StepArguments& known,
                          bool wants_all) {
  // Long chains could multiply the cases; to forget them only lets more chains through.
  constexpr std::size_t kMostOutlines = 1000;
  Outlines results;
  for (const Outline& input : inputs) {
    std::optional<Outline> result;
    try {
      result = node.step->shape(input, {.arguments = &known});
    } catch (const InputError&) {
      continue;
    }
    if (!result || results.size() > kMostOutlines) return any_array();
    result->type = is_complex(result->type) ? ElementType::c64 : ElementType::f32;
    results.insert(*result);
    if (!wants_all) break;
    // Whether a result is an image may depend on lengths that are not known yet.
    result->is_image = false;
    results.insert(*result);
  }
  return results;
}

}  // namespace warpline
