#include "app/batch_flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "app/flags.h"
#include "core/error.h"
#include "ops/definition.h"
#include "planning/batch_fields.h"
#include "warpline/info.h"

namespace warpline::app {
namespace {

const OptionFields& batch_fields() {
  static const OptionFields kFields = offered_fields<BatchOptions>();
  return kFields;
}

void add_reporting_flags(CLI::App& command, BatchRequest& request, bool is_report_the_output) {
  command.option_defaults()->group("Reporting");
  const auto add_record = [&](const std::string& name, std::optional<std::string>& path,
                              const std::string& help) {
    const auto take = [name, &path](const std::string& text) {
      if (text.empty())
        refuse("{} needs a file name, or - for standard output", name.substr(0, name.find(',')));
      path = text;
    };
    add_value(command, name, take, help)->type_name("FILE");
  };
  if (is_report_the_output) {
    add_record("-o,--output,--report", request.report,
               "Write the JSON lines to this .jsonl file instead of standard output");
  } else {
    add_record("--report", request.report, "Write a line of JSON for each input to this file");
  }
  command.add_flag("--bench", request.bench, "Print the time spent in each stage");
  add_record("--bench-json", request.bench_json, "Write the timings of --bench to this file, as JSON");
  add_record("--trace", request.trace, "Write a timeline of the run, for Perfetto or chrome://tracing");
  command.set_version_flag("--version", "warpline " + version());
  auto* quiet = command.add_flag_callback(
      "-q,--quiet", [&] { request.verbosity = Verbosity::quiet; }, "Show errors only");
  command
      .add_flag_callback(
          "-v,--verbose", [&] { request.verbosity = Verbosity::verbose; }, "Show every file")
      ->excludes(quiet);
}

}  // namespace

void add_batch_flags(CLI::App& command, Arguments& arguments, BatchRequest& request, bool needs_output) {
  add_fields(command, batch_fields(), arguments);
  command.get_option("--output")->required(needs_output);
  add_reporting_flags(command, request, false);
}

void add_report_only_flags(CLI::App& command, Arguments& arguments, BatchRequest& request) {
  static const OptionFields kFields = [] {
    OptionFields fields = batch_fields();
    std::erase_if(fields, [](const OptionField& field) {
      return (field.group == kOutputGroup || field.group == kArraysGroup) && field.name != "overwrite";
    });
    return fields;
  }();
  add_fields(command, kFields, arguments);
  request.report = "-";
  add_reporting_flags(command, request, true);
}

void restate_default_format(CLI::App& command, const std::string& note) {
  OptionField field = *std::ranges::find(batch_fields(), "format", &OptionField::name);
  field.default_note = note;
  command.get_option("--format")->description(help_of(field));
}

void fit_help_to_combining(CLI::App& command) {
  for (const char* refused : {"--name", "--resume", "--shard", "--stack"})
    command.get_option(refused)->group("");
  command.get_option("INPUT")->description("Files, folders to search, or - for standard input");
  command.get_option("--output")->description("Where to write: a file, or - for standard output");
  command.get_option("--format")
      ->description("The format for standard output (as in resize, for the first input)");
}

BatchOptions read_batch_options(const Arguments& arguments) {
  return read_options<BatchOptions>(arguments);
}

}  // namespace warpline::app
