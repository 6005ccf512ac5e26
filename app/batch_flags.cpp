#include "app/batch_flags.h"

#include <CLI/CLI.hpp>

#include "app/flags.h"
#include "core/error.h"
#include "ops/definition.h"
#include "planning/batch_fields.h"
#include "warpline/info.h"

namespace warpline::app {
namespace {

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
  static const OptionFields kFields = offered_fields<BatchOptions>();
  add_fields(command, kFields, arguments);
  command.get_option("--output")->required(needs_output);
  add_reporting_flags(command, request, false);
}

void add_report_only_flags(CLI::App& command, Arguments& arguments, BatchRequest& request) {
  static const OptionFields kFields = [] {
    OptionFields fields = offered_fields<BatchOptions>();
    std::erase_if(fields, [](const OptionField& field) {
      return (field.group == kOutputGroup || field.group == kArraysGroup) && field.name != "overwrite";
    });
    return fields;
  }();
  add_fields(command, kFields, arguments);
  request.report = "-";
  add_reporting_flags(command, request, true);
}

BatchOptions read_batch_options(const Arguments& arguments) {
  return read_options<BatchOptions>(arguments);
}

}  // namespace warpline::app
