#pragma once

#include "ops/steps.h"
#include "planning/graph.h"
#include "planning/operand_options.h"
#include "runtime/device.h"

namespace warpline::test {

/// `second` is the operand of each step that takes one.
inline Task task_of(const Payload& input, const std::vector<StepOptions>& steps, const Payload& second = {},
                    bool is_shared = false) {
  Task task;
  task.input = input;
  task.program = Program(input.layout, 8);
  const Operand::Value value{second.data, is_shared ? std::make_shared<int>() : nullptr};
  const Operand operand{second.layout, [value](Allocator& /*memory*/) { return Operand::Value(value); }};
  Graph graph;
  std::vector<StepArguments> arguments(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    std::vector<std::string_view> given;
    for (const auto& [name, path] : operand_paths(steps[i])) {
      given.push_back(name);
      arguments[i].operands.set(name, operand);
    }
    graph.add(make_step(steps[i], UINT64_MAX), given);
  }
  const StepPlan last = graph.plan(task.program, {}, arguments).last;
  for (const Slot slot : last.outputs) task.program.keep(slot);
  if (last.outputs.empty()) Observations::keep(task.program, last);
  task.program.read_operands(heap());
  return task;
}

}  // namespace warpline::test
