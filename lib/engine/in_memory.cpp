#include "engine/in_memory.h"

#include "core/error.h"
#include "ops/steps.h"
#include "planning/operand_options.h"

namespace warpline {

Operand operand_on_host(const ArrayView& array) {
  return {array.layout, [elements = Buffer::borrow(array.data, array.layout.bytes())](Allocator& /*memory*/) {
            return Operand::Value{elements, {}};
          }};
}

Operand operand_on_device(CallerStream& stream, const ArrayView& array) {
  // Only a step that must see the array on the host reads it.
  return {array.layout,
          [&stream, array](Allocator& /*memory*/) {
            return Operand::Value{stream.fetch(array), {}};
          },
          array.data};
}

MemoryOperation::MemoryOperation(const StepOptions& options, bool has_second, std::uint64_t max_pixels) {
  if (const Named<std::string> paths = operand_paths(options); !paths.empty())
    refuse("'{}': only a batch reads files; pass the second array itself", paths.begin()->second);
  if (const auto* crop = std::get_if<CropOptions>(&options); crop != nullptr && !crop->boxes.empty())
    refuse("'{}': only a batch reads a table of boxes; give `size` and `at`", crop->boxes);
  if (std::holds_alternative<AuditOptions>(options)) refuse("only a batch takes an audit");
  std::unique_ptr<const Step> step = make_step(options, max_pixels);
  if (step->traits().is_random) refuse("a random step is only for a loader or the call of a pipeline");
  if (step->traits().spans_inputs) refuse("only a run on files takes `sequence`, or combines pictures");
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
  planned.step = graph_.plan(planned.program, {}, {&arguments, 1}).last;
  for (const Slot slot : planned.step.outputs) planned.program.keep(slot);
  if (planned.step.outputs.empty()) planned.observe();
  return planned;
}

}  // namespace warpline
