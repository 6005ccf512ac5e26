#include "app/command_line.h"

#include <algorithm>

#include "app/mistakes.h"
#include "app/operation.h"
#include "core/error.h"
#include "warpline/info.h"

namespace warpline::app {
namespace {

// CLI11 reads a file named "[a,b]" as two. A NUL, which no argument has, hides the bracket while it parses.

std::string shielded(const std::string& word) {
  return word.starts_with('[') && word.ends_with(']') ? word + '\0' : word;
}

void unshield_values(CLI::App& command) {
  for (CLI::Option* option :
       command.get_options([](const CLI::Option* any) { return any->get_items_expected_max() > 0; }))
    option->transform([](const std::string& value) { return value.substr(0, value.find('\0')); });
  for (CLI::App* below : command.get_subcommands({})) unshield_values(*below);
}

/// Newer releases of CLI11 would break the examples' lines.
template <typename Formatter>
void keep_footers_whole(Formatter& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); })
    formatter.enable_footer_formatting(false);
}

}  // namespace

CommandLine::CommandLine() : CommandLine([](const std::string& /*name*/) { return true; }) {}

CommandLine::CommandLine(const CommandFilter& is_needed)
    : parser_("Batch image processing on the GPU or the CPU.", "warpline") {
  parser_.set_version_flag("--version", "warpline " + version());
  parser_.footer("Example:\n  warpline resize photos/ -o thumbs/ --size 640x640");
  keep_footers_whole(*parser_.get_formatter());
  parser_.require_subcommand(0, 1);
  commands_ = add_operation_commands(parser_, is_needed);
  commands_.insert(commands_.end(), {add_run_command(parser_), add_info_command(parser_)});
  unshield_values(parser_);
}

int CommandLine::run(int argc, char** argv) {
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  // Setting up the flags of all commands would take longer than resizing a small picture.
  return CommandLine([&](const std::string& name) { return std::ranges::count(words, name) > 0; }).run(words);
}

int CommandLine::run(std::vector<std::string> words) {
  try {
    check_for_mistakes(parser_, words);
  } catch (const UsageError&) {
    // The advice depends on which other commands have an option.
    check_for_mistakes(CommandLine().parser_, words);
    throw;
  }
  std::ranges::transform(words, words.begin(), shielded);
  try {
    parser_.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return parser_.exit(request);
  } catch (const CLI::ParseError&) {
    check_operation_is_named(parser_);
    refuse("{}; see '{} --help'", explain_parse_failure(parser_), chosen_command(parser_));
  }
  check_operation_is_named(parser_);
  for (const Command& command : commands_) {
    if (command.parser->parsed()) return command.run();
  }
  throw UsageError(
      "name a command, as in 'warpline resize photos/ -o thumbs/ --size 640x640'; see 'warpline --help'");
}

}  // namespace warpline::app
