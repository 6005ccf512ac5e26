#pragma once

#include "app/batch_run.h"
#include "core/fields.h"

namespace CLI {
class App;
}

namespace warpline::app {

/// Adds the inputs and the options that every batch command has. Those of BatchOptions go to `arguments`, and
/// those of the program's own records to `request`. Both must outlive the parser.
void add_batch_flags(CLI::App& command, Arguments& arguments, BatchRequest& request,
                     bool needs_output = true);

/// Does the same for a command that `only_reports`, whose `-o` is the report.
void add_report_only_flags(CLI::App& command, Arguments& arguments, BatchRequest& request);

/// Makes the help of a command that has the batch's flags state `note` as the default format.
void restate_default_format(CLI::App& command, const std::string& note);

/// Fits the help of those flags to a command that `combines`. What it refuses is hidden but still parsed, so
/// that the refusal can give its reason.
void fit_help_to_combining(CLI::App& command);

/// Once the parser has run, this gives the request's options. Throws UsageError.
BatchOptions read_batch_options(const Arguments& arguments);

}  // namespace warpline::app
