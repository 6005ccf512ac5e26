#include "app/batch_run.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "app/exit_code.h"
#include "app/process.h"
#include "app/records.h"
#include "core/error.h"
#include "core/escape.h"
#include "core/paths.h"

namespace warpline::app {
namespace {

std::vector<std::string> record_paths(const BatchRequest& request) {
  std::vector<std::string> paths;
  for (const auto& path : {request.report, request.bench_json, request.trace}) {
    if (path) paths.push_back(*path);
  }
  return paths;
}

std::ptrdiff_t records_on_stdout(const BatchRequest& request, const AuditOptions* audit) {
  return std::ranges::count_if(record_paths(request), RecordFile::is_stdout) +
         ((request.options.output.empty() && audit == nullptr) || request.options.output == "-" ? 1 : 0);
}

/// Shows a batch's progress, and writes its records.
class Reporter final : public BatchObserver {
 public:
  /// `audit` is null for any other command.
  Reporter(const BatchRequest& request, const AuditOptions* audit) : request_(request), audit_(audit) {}

  void planned(std::size_t inputs) override {
    const std::vector<std::string> paths = record_paths(request_);
    for (const std::string& path : paths) {
      if (const auto status = status_of(path); path.ends_with('/') || (status && status->is_folder))
        refuse("cannot write {}: it is a folder", path);
    }
    for (const std::string& path : paths) RecordFile::check_name(path, request_.options.overwrite_any);
    if (request_.report) report_.emplace(*request_.report);
    if (request_.bench_json) bench_json_.emplace(*request_.bench_json);
    if (request_.trace) trace_.emplace(*request_.trace);
    // Only now, since opening a FIFO waits for its reader.
    defer_signals();
    if (!request_.options.dry_run) progress_.emplace(inputs);
  }

  void passed_over(const std::string& path) override {
    if (request_.verbosity == Verbosity::verbose) log_detail(fmt::format("{}: passed over", path));
  }

  void found_another() override {
    if (progress_) progress_->extend();
  }

  void advanced() override {
    if (progress_) progress_->advance();
  }

  void finished(const InputResult& result) override {
    if (!result.record.empty()) print(result.record);
    for (const std::string& warning : result.warnings)
      log_warning(fmt::format("{}: {}", result.input, warning));
    if (result.error) log_error(fmt::format("{}: {}", result.input, result.error->what()));
    if (request_.verbosity == Verbosity::verbose && !request_.options.dry_run) {
      for (const std::string& output : result.outputs)
        log_detail(fmt::format("{} -> {}", result.input, output));
      if (result.status == InputResult::Status::skipped) log_detail(fmt::format("{}: skipped", result.input));
    }
    if (report_ || request_.options.dry_run) list_in_order(result);
  }

  void warned(const std::string& message) override { log_warning(message); }

  /// Prints the summary and writes the records. Returns false if a record could not be written.
  bool conclude(const BatchSummary& summary, const ProcessFigures& process) {
    progress_.reset();
    if (bench_json_) bench_json_->write(bench_json(summary, process));
    if (trace_) write_trace(summary, *trace_);
    bool is_whole = true;
    for (auto* record : {&report_, &bench_json_, &trace_}) {
      if (*record && !(*record)->finish()) is_whole = false;
    }
    if (request_.bench) print(bench_table(summary, process), text_stream());
    return is_whole;
  }

 private:
  /// Standard output, unless a record goes there.
  std::FILE* text_stream() const { return records_on_stdout(request_, audit_) > 0 ? stderr : stdout; }

  void list_in_order(const InputResult& result) {
    if (result.index == listed_) {
      list(result);
    } else {
      early_.emplace(result.index, result);
    }
    while (!early_.empty() && early_.begin()->first == listed_) list(early_.extract(early_.begin()).mapped());
  }

  void list(const InputResult& result) {
    if (!result.has_more) ++listed_;
    if (report_) report_->write(report_line(result, audit_ != nullptr && audit_->duplicates));
    if (!request_.options.dry_run) return;
    for (const std::string& output : result.outputs) {
      const bool is_taken = std::ranges::count(result.taken, output) > 0;
      print(fmt::format("{} -> {}{}\n", printable(result.input), printable(output),
                        is_taken ? " (taken: it exists, and is not warpline's own)" : ""),
            text_stream());
    }
  }

  const BatchRequest& request_;
  const AuditOptions* audit_;
  std::optional<RecordFile> report_;
  std::optional<RecordFile> bench_json_;
  std::optional<RecordFile> trace_;
  std::optional<ProgressBar> progress_;
  /// Results that came before an earlier input's.
  std::multimap<std::size_t, InputResult> early_;
  std::size_t listed_ = 0;
};

std::string summary_line(const BatchSummary& summary, bool dry_run, double seconds) {
  std::string line = dry_run
                         ? fmt::format("dry run: {} inputs, no output written", summary.skipped)
                         : fmt::format("{} done in {:.2f} s on {}", summary.done, seconds, summary.device);
  const auto mention = [&](std::size_t count, std::string_view what) {
    if (count > 0) line += fmt::format(", {} {}", count, what);
  };
  mention(summary.failed, "failed");
  mention(dry_run ? 0 : summary.skipped, "skipped");
  mention(summary.replaced, "replaced");
  mention(summary.passed_over, "passed over");
  mention(summary.profiles_dropped, "with a non-sRGB colour profile dropped (--color srgb converts them)");
  if (const std::optional<SetAudit>& set = summary.audit; set && !set->mean.empty()) {
    mention(set->duplicates, set->duplicates == 1 ? "duplicate" : "duplicates");
    line +=
        fmt::format("; mean {:.6f}, std {:.6f}", fmt::join(set->mean, ","), fmt::join(set->deviation, ","));
  }
  return line;
}

}  // namespace

int run_request(const BatchRequest& request, const std::vector<StepOptions>& steps) {
  set_verbosity(request.verbosity);
  BatchOptions options = request.options;
  options.trace = request.trace.has_value();
  options.stop = &stop_flag();
  options.describe_results = request.report.has_value();
  const auto* audit = std::get_if<AuditOptions>(&steps.back());
  if (options.output.empty() && !options.overwrite) throw UsageError("--no-clobber has no use without -o");
  if (records_on_stdout(request, audit) > 1)
    throw UsageError(
        "only one of --report, --bench-json, --trace, -o - and a fit or an audit with no -o can go to "
        "standard output");
  for (const std::string& path : record_paths(request)) {
    if (const auto file = RecordFile::file_behind(path)) options.reserved_paths.push_back(*file);
  }

  if (options.output == "-" && !options.dry_run && !std::holds_alternative<FitOptions>(steps.back()) &&
      ::isatty(STDOUT_FILENO) == 1)
    throw UsageError("-o -: standard output is a terminal; pipe it into a program, or redirect it to a file");
  Reporter reporter(request, audit);
  const double launch_seconds = seconds_since_process_start();
  const auto conclude = [&](const BatchSummary& summary) -> int {
    const ProcessFigures process{seconds_since_process_start(), launch_seconds, peak_resident_bytes()};
    const bool records_are_whole = reporter.conclude(summary, process);
    if (summary.device_lost) log_error(summary.device_lost->what());
    if (summary.stack_failure)
      log_error(fmt::format("no {} is written: {}", options.stack ? "stack" : "picture",
                            summary.stack_failure->what()));
    if (deferred_signal() != 0) log_warning("interrupted; the outputs written so far are whole");
    log_note(summary_line(summary, request.options.dry_run, process.wall_seconds));
    if (deferred_signal() != 0) return kSignalled + deferred_signal();
    if (summary.device_lost) return kNoDevice;
    return summary.failed > 0 || summary.stack_failure || !records_are_whole ? kInputFailed : kAllDone;
  };
  options.exit_if_stuck = [&](const BatchSummary& summary) {
    const int code = conclude(summary);
    finish_printing();
    std::_Exit(code);
  };
  return conclude(run_batch(options, steps, reporter));
}

}  // namespace warpline::app
