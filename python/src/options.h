#pragma once

#include "python/src/bindings.h"

namespace warpline::python {

/// Each is the name of a field and a value for it, as the command line would give it.
using Texts = std::vector<std::pair<std::string, nb::bytes>>;

/// The options of one step. It is a struct of its own because nanobind would look into a variant.
struct BoundStep {
  StepOptions options;
};

/// Throws UsageError.
BatchOptions batch_options_from(const Texts& texts);
std::vector<StepOptions> steps_from(const std::vector<BoundStep>& steps);

}  // namespace warpline::python
