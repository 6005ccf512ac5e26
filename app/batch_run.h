#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/console.h"
#include "warpline/batch.h"

namespace warpline::app {

/// What the command line asks of any batch command.
struct BatchRequest {
  BatchOptions options;
  std::optional<std::string> report;
  std::optional<std::string> bench_json;
  std::optional<std::string> trace;
  bool bench = false;
  Verbosity verbosity = Verbosity::normal;
};

/// Runs the batch, tells the user about it, and returns the exit code.
int run_request(const BatchRequest& request, const std::vector<StepOptions>& steps);

}  // namespace warpline::app
