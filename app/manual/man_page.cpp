#include <fmt/format.h>
#include <fmt/ranges.h>
#include <span>

#include "app/batch_flags.h"
#include "app/manual/manual.h"
#include "warpline/info.h"

namespace warpline::app {
namespace {

/// Escapes `text` so that roff shows it as it is, and it can be pasted into a shell.
std::string literal(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    escaped += letter == '\\'   ? "\\e"
               : letter == '-'  ? "\\-"
               : letter == '\'' ? "\\(aq"
               : letter == '\n' ? "\n\\&"
                                : std::string(1, letter);
  }
  return escaped;
}

std::string entry_of(const CLI::Option& option) {
  const std::string flags = fmt::format("{}", fmt::join(flags_of(option), ", "));
  return fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", literal(flags.empty() ? option.get_name() : flags),
                     literal(takes_value(option) ? option.get_type_name() : ""),
                     literal(option.get_description()));
}

/// The section lists only the options that `common` lacks, or describes in other words.
std::string section_of(const NamedCommand& command, const CLI::App& common) {
  std::string text =
      fmt::format(".SS {}\n{}\n", literal(command.name), literal(command.parser->get_description()));
  for (const CLI::Option* option : command.parser->get_options()) {
    const CLI::Option* shared = common.get_option_no_throw(option->get_name());
    if (shared == nullptr || shared->get_description() != option->get_description())
      text += entry_of(*option);
  }
  return text + fmt::format(".PP\n.EX\n{}\n.EE\n", literal(command.parser->get_footer()));
}

}  // namespace

std::string man_page(const CommandList& commands) {
  Arguments arguments;
  BatchRequest request;
  CLI::App common;
  add_batch_flags(common, arguments, request);
  std::string page = fmt::format(R"(.TH WARPLINE 1 "" "warpline {}" "User Commands"
.nh
.ad l
.SH NAME
warpline \- batch image processing on the GPU or the CPU
.SH SYNOPSIS
.B warpline
.I COMMAND INPUT\fR...
.B \-o
.I OUT
.RI [ OPTIONS ]
.SH DESCRIPTION
Streams folders of images and NumPy arrays through one operation, or a chain of them, and mirrors their tree under
.IR OUT .
An input is never overwritten, an output is whole or absent, and a bad file fails alone, by name and cause.
Defaults stand in brackets.
.SH COMMANDS
)",
                                 version());
  for (const NamedCommand& command : std::span(commands).subspan(1)) page += section_of(command, common);
  page += ".SH OPTIONS\nEvery command but \\fBinfo\\fR takes these.\n";
  for (const std::string& group : common.get_groups()) {
    page += fmt::format(".SS {}\n", literal(group));
    for (const CLI::Option* option : std::as_const(common).get_options()) {
      if (option->get_group() == group) page += entry_of(*option);
    }
  }
  return page + R"(.SH EXIT STATUS
.IP 0
All is done.
.IP 1
At least one input failed.
.IP 2
The call or its plan of names is wrong, and nothing was written.
.IP 3
The device that was asked for is missing, or was lost.
.IP 128+N
Signal N stopped the run.
.SH SEE ALSO
The manual, from
.I share/doc/warpline/README.md
under the installation's prefix.
)";
}

}  // namespace warpline::app
