#include "graph/step.h"

#include <stdexcept>

namespace warpline {

StepPlan Step::plan(Program& program, const StepInput& input) const {
  const std::optional<Outline> result = shape(Outline::of(program.layout(input.slot)), input);
  if (!result) throw std::logic_error(traits().name + " is planned without its operands");
  return add_actions(program, input, *result);
}

}  // namespace warpline
