#include <CLI/CLI.hpp>
#include <memory>

#include "app/batch_flags.h"
#include "app/command.h"
#include "app/flags.h"
#include "app/step_text.h"
#include "core/error.h"
#include "core/paths.h"

namespace warpline::app {

Command add_run_command(CLI::App& program) {
  CLI::App* command =
      program.add_subcommand("run", "Run several operations in a row, with no files in between");
  command->footer(
      "Example:\n  warpline run photos/ -o out/ --step 'resize --size 512x512' --step 'dct --keep 64x64' "
      "--step idct --bench");
  const auto texts = std::make_shared<std::vector<std::string>>();
  const auto arguments = std::make_shared<Arguments>();
  const auto request = std::make_shared<BatchRequest>();
  command->option_defaults()->group("Steps");
  add_values(
      *command, "--step", [texts](const std::string& text) { texts->push_back(text); },
      "A command with its own options, in quotes; repeat it for each step")
      ->type_name("'COMMAND OPTIONS'")
      ->required();
  add_batch_flags(*command, *arguments, *request);
  restate_default_format(*command, "that of the last step's command");
  return {command, [texts, arguments, request] {
            request->options = read_batch_options(*arguments);
            for (const std::string& input : request->options.inputs) {
              if (input.find(" --") != std::string::npos && !is_taken(input))
                refuse("'{}' is not a file; put --step before each step", input);
            }
            std::vector<StepOptions> steps;
            for (const std::string& text : *texts) {
              try {
                steps.push_back(parse_step(text, request->options));
              } catch (const UsageError& error) {
                refuse("step {} '{}': {}", steps.size() + 1, text, error.what());
              }
            }
            return run_request(*request, steps);
          }};
}

}  // namespace warpline::app
