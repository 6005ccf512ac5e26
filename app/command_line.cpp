#include "app/command_line.h"

#include "app/operation.h"
#include "core/error.h"
#include "warpline/info.h"

namespace warpline::app {

CommandLine::CommandLine()
    : parser_("Batch image processing on the GPU or the CPU, with the same bytes on both.", "warpline") {
  parser_.set_version_flag("--version", "warpline " + version());
  parser_.footer("Example:\n  warpline resize photos/ -o thumbs/ --size 640x640");
  parser_.require_subcommand(0, 1);
  commands_ = add_operation_commands(parser_);
  commands_.insert(commands_.end(), {add_run_command(parser_), add_info_command(parser_)});
}

int CommandLine::run(int argc, char** argv) {
  try {
    parser_.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return parser_.exit(request);
  } catch (const CLI::ParseError& error) {
    check_operation_is_named(parser_);
    const bool is_stray_option =
        parser_.got_subcommand("run") && dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
    refuse(
        "{}; {}see '{} --help'", error.what(),
        is_stray_option ? "a step's options go inside its quotes, as in --step 'resize --size 64x64'; " : "",
        chosen_command(parser_));
  }
  check_operation_is_named(parser_);
  for (const Command& command : commands_) {
    if (command.parser->parsed()) return command.run();
  }
  throw UsageError(
      "name a command, as in 'warpline resize photos/ -o thumbs/ --size 640x640'; see 'warpline --help'");
}

}  // namespace warpline::app
