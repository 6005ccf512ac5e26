#include "engine/in_memory.h"

#include "core/error.h"
#include "ops/steps.h"
#include "planning/operand_options.h"

namespace warpline {

MemoryOperation::MemoryOperation(const StepOptions& options, bool has_second) {
  if (const Named<std::string> paths = operand_paths(options); !paths.empty())
    refuse("'{}': only a batch reads files; pass the second array itself", paths.begin()->second);
  if (const auto* crop = std::get_if<CropOptions>(&options); crop != nullptr && !crop->boxes.empty())
    refuse("'{}': only a batch reads a table of boxes; give `size` and `at`", crop->boxes);
  if (std::holds_alternative<AuditOptions>(options)) refuse("only a batch takes an audit");
  std::unique_ptr<const Step> step = make_step(options, UINT64_MAX);
  const std::vector<OperandPort> ports = step->traits().operands;
  if (has_second && ports.empty()) refuse("this operation takes no second array");
  std::vector<std::string_view> given;
  if (has_second) given.push_back(ports.front().name);
  graph_.add(std::move(step), given);
}

MemoryOperation::Planned MemoryOperation::plan(const Layout& input, std::optional<Operand> second,
                                               std::any parameters, int threads) const {
  const Graph::Node& node = graph_.nodes().front();
  StepArguments arguments{.parameters = std::move(parameters)};
  if (second) {
    const std::string_view name = node.traits.operands.front().name;
    node.step->check_operand(name, second->layout);
    arguments.operands.set(name, std::move(*second));
  }
  Planned planned{Program(input, threads)};
  const StepPlan last = graph_.plan(planned.program, {}, {&arguments, 1}).last;
  for (const Slot slot : last.outputs) planned.program.keep(slot);
  if (last.outputs.empty()) planned.observations = Observations::keep(planned.program, last);
  return planned;
}

}  // namespace warpline
