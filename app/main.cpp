#include <CLI/CLI.hpp>
#include <algorithm>

#include <cerrno>
#include <cstdio>

#include "app/command.h"
#include "app/console.h"
#include "app/exit_code.h"
#include "app/operation.h"
#include "app/process.h"
#include "core/error.h"
#include "warpline/info.h"

namespace warpline::app {
namespace {

int parse_and_run(int argc, char** argv) {
  CLI::App program("Batch image processing on the GPU or the CPU, with the same bytes on both.", "warpline");
  program.set_version_flag("--version", "warpline " + version());
  program.footer("Example:\n  warpline resize photos/ -o thumbs/ --size 640x640");
  program.require_subcommand(0, 1);
  std::vector<Command> commands = add_operation_commands(program);
  commands.insert(commands.end(), {add_run_command(program), add_info_command(program)});
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    check_operation_is_named(program);
    const bool is_stray_option =
        program.got_subcommand("run") && dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
    refuse(
        "{}; {}see '{} --help'", error.what(),
        is_stray_option ? "a step's options go inside its quotes, as in --step 'resize --size 64x64'; " : "",
        chosen_command(program));
  }
  check_operation_is_named(program);
  for (const Command& command : commands) {
    if (command.parser->parsed()) return command.run();
  }
  throw UsageError(
      "name a command, as in 'warpline resize photos/ -o thumbs/ --size 640x640'; see 'warpline --help'");
}

int report(const std::exception& error, ExitCode code) {
  log_error(error.what());
  return code;
}

}  // namespace
}  // namespace warpline::app

int main(int argc, char** argv) {
  using namespace warpline::app;
  prepare_process();
  try {
    const int code = parse_and_run(argc, argv);
    // A reader that has seen enough, as `head` does, is no failure.
    if (std::fflush(stdout) == 0 || errno == EPIPE) return code;
    log_error("cannot write to standard output: " + warpline::errno_text());
    return std::max<int>(code, kInputFailed);
  } catch (const warpline::UsageError& error) {
    return report(error, kWrongCall);
  } catch (const warpline::DeviceError& error) {
    return report(error, kNoDevice);
  } catch (const std::exception& error) {
    return report(error, kInputFailed);
  }
}
