#include "engine/in_memory.h"

#include "core/error.h"
#include "ops/steps.h"

namespace warpline {

std::unique_ptr<const Step> make_step_in_memory(StepOptions options, bool has_second) {
  const auto name_second = [&](std::string& file) {
    if (!file.empty()) refuse("'{}': only a batch reads files; pass the second array itself", file);
    if (has_second) file = "the second array";
  };
  std::visit(
      [&](auto& own) {
        if constexpr (requires { own.with; }) {
          name_second(own.with);
        } else if constexpr (requires { own.reference; }) {
          name_second(own.reference);
        } else if (has_second) {
          refuse("this operation takes no second array");
        }
      },
      options);
  return make_step(options, UINT64_MAX);
}

Program plan_in_memory(const Step& step, const Layout& input, std::optional<Operand> second,
                       std::vector<Slot> StepPlan::*wanted) {
  if (second) step.check_operand(second->layout);
  Program program(input);
  const StepPlan plan = step.plan(program, {.operand = std::move(second)});
  for (const Slot slot : plan.*wanted) program.keep(slot);
  return program;
}

}  // namespace warpline
