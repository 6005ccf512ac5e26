#pragma once

#include <memory>
#include <optional>

#include "graph/step.h"

// What the operations on the caller's host memory and device memory have in common.

namespace warpline {

/// A step whose second array, if it has one, comes from memory. Throws UsageError.
std::unique_ptr<const Step> make_step_in_memory(StepOptions options, bool has_second);

/// A program that keeps the step's outputs, or else the slots that it records. Its operand is not read yet.
Program plan_in_memory(const Step& step, const Layout& input, std::optional<Operand> second,
                       std::vector<Slot> StepPlan::*wanted);

}  // namespace warpline
