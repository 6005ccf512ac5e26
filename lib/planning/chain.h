#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/step.h"
#include "planning/operand_file.h"

namespace warpline {

struct Link {
  std::unique_ptr<const Step> step;
  StepTraits traits;
  std::optional<OperandSource> with;
};

/// The steps of a run, of which there is at least one.
using Chain = std::vector<Link>;

/// Throws UsageError for a chain that can work on no input. It reads only the headers of `--with` files.
Chain make_chain(const std::vector<StepOptions>& steps, const BatchOptions& options);

}  // namespace warpline
