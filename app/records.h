#pragma once

#include <cstdint>
#include <string>

#include "app/record_file.h"
#include "warpline/batch.h"

// The text of reports, benchmarks and traces; docs/scripting.md gives their keys.

namespace warpline::app {

/// With `with_duplicates`, an audit's line has `duplicate_of`.
std::string report_line(const InputResult& result, bool with_duplicates);

/// What the process knows of a run, besides its summary.
struct ProcessFigures {
  double wall_seconds = 0;
  /// The time from the start of the process to the start of the batch.
  double launch_seconds = 0;
  std::uint64_t peak_host_bytes = 0;
};

std::string bench_table(const BatchSummary& summary, const ProcessFigures& process);
std::string bench_json(const BatchSummary& summary, const ProcessFigures& process);

/// Writes the run's timeline in Chrome's trace event format.
void write_trace(const BatchSummary& summary, RecordFile& file);

}  // namespace warpline::app
