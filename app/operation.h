#pragma once

#include <functional>
#include <string>
#include <vector>

#include "warpline/batch.h"

namespace CLI {
class App;
}

namespace warpline::app {

/// Once the parser has run, gives the step that its flags describe. Throws UsageError.
using StepReader = std::function<StepOptions(const BatchOptions& batch)>;

/// A subcommand that is one step, with that step's own flags. It is a command once it has the batch's flags
/// too, and without them it reads a `--step`.
struct Operation {
  CLI::App* parser;
  StepReader read;
  /// Its result can be printed, so it may do without `-o`.
  bool prints = false;
};

Operation add_resize(CLI::App& parent);
Operation add_dct(CLI::App& parent);
Operation add_idct(CLI::App& parent);
Operation add_polar(CLI::App& parent);
Operation add_homography(CLI::App& parent);
std::vector<Operation> add_tensor(CLI::App& parent);

std::vector<Operation> add_operations(CLI::App& parent);

/// The subcommands that `parser` has met, as in "warpline tensor slice".
std::string chosen_command(const CLI::App& parser);

/// Refuses a command such as `tensor` that was given none of its operations.
void check_operation_is_named(const CLI::App& parser);

/// The background for new pixels, which must not bring back the alpha that `--channels` took away.
Color fill_color(const BatchOptions& batch);

}  // namespace warpline::app
