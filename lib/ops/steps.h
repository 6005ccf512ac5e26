#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/fields.h"
#include "graph/step.h"
#include "warpline/batch.h"

// The variant StepOptions is the one list of operations, and everything here follows from it. What each
// operation must define is in ops/definition.h.

namespace warpline {

/// A command that only holds others, as `tensor` does.
struct CommandFamily {
  std::string name;
  std::string summary;
  std::string example;
};

/// What a user calls to get one step: a command, a step of `run`, or a function of another front end.
struct StepCommand {
  /// Its name is empty if the command belongs to no family.
  CommandFamily family;
  std::string name;
  std::string summary;
  /// Each is what follows the command's name in a call, with the options between backquotes.
  std::vector<std::string> examples;
  /// Its own options, with their defaults.
  OptionFields fields;
  /// The default of `format` as the help states it, if that is not the default for pictures.
  std::string format_note;
  /// Its result can be printed, so it may do without an output.
  bool can_print = false;
  /// Its results are the lines of the report. It then has no options for outputs, and is no step of `run`.
  bool only_reports = false;
  /// It makes one file of all its inputs, so it is no step of `run` either.
  bool combines = false;
  /// Its step is random, so only a front end with seeds and epochs offers it.
  bool is_random = false;
  /// Chooses the operation and fills its options. Front ends call it through `read_step`. Throws UsageError.
  std::function<StepOptions(const Arguments& arguments, const BatchOptions& batch)> read;

  bool stands_alone() const { return only_reports || combines; }
};

/// Returns the commands of all operations. Those that belong to a family come last.
const std::vector<StepCommand>& step_commands();

/// Describes every field of the operation's options, with its value.
OptionFields fields_of_step(const StepOptions& options);

/// Checks the options. Throws UsageError.
std::unique_ptr<const Step> make_step(const StepOptions& options, std::uint64_t max_pixels);

}  // namespace warpline
