#include "app/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/json.h"
#include "core/escape.h"

namespace warpline::app {
namespace {

/// The figures that the table and the JSON both show.
struct Bench {
  const BatchSummary& summary;
  const ProcessFigures& process;

  double startup_seconds() const { return process.launch_seconds + summary.startup_seconds; }
  double images_per_second() const { return static_cast<double>(summary.done) / process.wall_seconds; }
  double megapixels_per_second() const {
    return static_cast<double>(summary.input_pixels) / 1e6 / process.wall_seconds;
  }

  const StageTime& time(Stage stage) const { return summary.stages.at(static_cast<std::size_t>(stage)); }
  static double busy_seconds(const StageTime& time) { return time.host_seconds + time.device_seconds; }

  /// The least wall time that the stage could take: the threads share it, and a device has one engine for it.
  double least_seconds(const StageTime& time) const {
    return std::max(time.host_seconds / summary.threads, time.device_seconds);
  }
  Stage bottleneck() const {
    return std::ranges::max(kStages, {}, [this](Stage stage) { return least_seconds(time(stage)); });
  }
};

// One thread writes all the lines of a report, and a tree of JSON values for each would bound a GPU's rate.

template <typename Items, typename Spell>
std::string json_list(const Items& items, Spell spell) {
  std::string text = "[";
  for (const auto& item : items) text.append(text.size() > 1 ? ", " : "").append(spell(item));
  return text += ']';
}

std::string details_json(const OutputDetails& details) {
  std::string text = fmt::format(R"({{"path": {}, "bytes": {})", json_string(details.path), details.bytes);
  if (details.width > 0) text += fmt::format(R"(, "width": {}, "height": {})", details.width, details.height);
  if (details.matrix) {
    // Adding 0 turns a negative zero into a plain one.
    const auto row = [&](std::size_t number) {
      return json_list(std::span(*details.matrix).subspan(3 * number, 3),
                       [](double value) { return json_number(value + 0.0); });
    };
    text += fmt::format(R"(, "matrix": [{}, {}, {}])", row(0), row(1), row(2));
  }
  return text += '}';
}

std::string audit_members(const PictureAudit& audit) {
  return fmt::format(
      R"(, "format": "{}", "width": {}, "height": {}, "channels": {}, "frames": {}, "mean": {}, "std": {}, "sharpness": {}, "phash": "{:016x}")",
      audit.format, audit.width, audit.height, audit.mean.size(), audit.frames,
      json_list(audit.mean, json_number), json_list(audit.deviation, json_number),
      json_number(audit.sharpness), audit.phash);
}

}  // namespace

std::string report_line(const InputResult& result, bool with_duplicates) {
  constexpr std::array kStatusNames = {"ok", "skipped", "failed"};
  std::string line =
      fmt::format(R"({{"version": {}, "input": {}, "status": "{}", "outputs": {})", kJsonVersion,
                  json_string(result.input), kStatusNames.at(static_cast<std::size_t>(result.status)),
                  json_list(result.outputs, json_string));
  if (result.error)
    line += fmt::format(R"(, "error": {}, "error_code": "{}")", json_string(result.error->what()),
                        name_of(result.error->code()));
  if (!result.taken.empty()) line.append(R"(, "taken": )").append(json_list(result.taken, json_string));
  if (!result.warnings.empty())
    line.append(R"(, "warnings": )").append(json_list(result.warnings, json_string));
  line.append(R"(, "results": )").append(json_list(result.results, details_json));
  if (result.audit) line += audit_members(*result.audit);
  if (result.audit && with_duplicates)
    line.append(R"(, "duplicate_of": )")
        .append(result.audit->duplicate_of ? json_string(*result.audit->duplicate_of) : "null");
  return line += "}\n";
}

std::string bench_table(const BatchSummary& summary, const ProcessFigures& process) {
  const Bench bench{summary, process};
  const bool shows_steps = summary.steps.size() > 1;
  const int width = shows_steps ? 22 : 10;
  std::string table = fmt::format("{:<{}}{:>10}{:>9}\n", "stage", width, "busy s", "of wall");
  const auto add_row = [&](std::string_view name, const StageTime& time, std::string_view remark) {
    table += fmt::format("{:<{}}{:>10.3f}{:>8.0f}%{}\n", name, width, Bench::busy_seconds(time),
                         100 * bench.least_seconds(time) / process.wall_seconds, remark);
  };
  for (const Stage stage : kStages) {
    add_row(name_of(stage), bench.time(stage), stage == bench.bottleneck() ? "  <- bottleneck" : "");
    for (std::size_t i = 0; shows_steps && stage == Stage::compute && i < summary.steps.size(); ++i)
      add_row(fmt::format("  {} {}", i + 1, summary.steps[i].name), summary.steps[i].time, "");
  }
  table += fmt::format("\ndevice    {}, {} threads", summary.device, summary.threads);
  if (summary.device_batches > 0)
    table += fmt::format(", {} items in {} batches", summary.device_items, summary.device_batches);
  table += fmt::format("\nfiles     {} done, {} skipped, {} failed\n", summary.done, summary.skipped,
                       summary.failed);
  for (const auto& [name, counts] : {std::pair("decoded", summary.decoded), {"encoded", summary.encoded}})
    table += fmt::format("{:<10}{} on the CPU, {} on the GPU\n", name, counts.on_cpu, counts.on_gpu);
  table += fmt::format("wall      {:.3f} s, of which start-up {:.3f} s\n", process.wall_seconds,
                       bench.startup_seconds());
  table += fmt::format("rate      {:.1f} images/s, {:.1f} megapixels/s\n", bench.images_per_second(),
                       bench.megapixels_per_second());
  return table + fmt::format("memory    {} MiB host, {} MiB device at the peak\n",
                             process.peak_host_bytes / kMiB, summary.peak_device_bytes / kMiB);
}

std::string bench_json(const BatchSummary& summary, const ProcessFigures& process) {
  const Bench bench{summary, process};
  Json stages;
  for (const Stage stage : kStages)
    stages[std::string(name_of(stage))] = {{"busy_seconds", Bench::busy_seconds(bench.time(stage))}};
  Json steps = Json::array();
  for (const StepTime& step : summary.steps)
    steps.push_back({{"name", step.name}, {"busy_seconds", Bench::busy_seconds(step.time)}});
  Json record = {
      {"version", kJsonVersion},
      {"device", summary.device},
      {"threads", summary.threads},
      {"files", summary.done},
      {"skipped", summary.skipped},
      {"failed", summary.failed},
      {"wall_seconds", process.wall_seconds},
      {"startup_seconds", bench.startup_seconds()},
      {"images_per_second", bench.images_per_second()},
      {"megapixels_per_second", bench.megapixels_per_second()},
      {"peak_host_bytes", process.peak_host_bytes},
      {"peak_device_bytes", summary.peak_device_bytes},
      {"device_items", summary.device_items},
      {"device_batches", summary.device_batches},
      {"decoded", {{"cpu", summary.decoded.on_cpu}, {"gpu", summary.decoded.on_gpu}}},
      {"encoded", {{"cpu", summary.encoded.on_cpu}, {"gpu", summary.encoded.on_gpu}}},
      {"bottleneck", name_of(bench.bottleneck())},
      {"stages", stages},
      {"steps", steps},
  };
  if (const std::optional<SetAudit>& set = summary.audit)
    record["audit"] = {{"mean", set->mean},
                       {"std", set->deviation},
                       {"duplicates", set->duplicates},
                       {"search_seconds", set->search_seconds}};
  return json_line(record);
}

void write_trace(const BatchSummary& summary, RecordFile& file) {
  // Viewers group tracks by process, so the host is process 1 and the device process 2.
  const auto label = [](std::string_view kind, int process, int track, std::string_view name) {
    return fmt::format(R"({{"ph": "M", "name": "{}_name", "pid": {}, "tid": {}, "args": {{"name": "{}"}}}})",
                       kind, process, track, name);
  };
  file.write(fmt::format("{{\"version\": {}, \"displayTimeUnit\": \"ms\", \"traceEvents\": [\n{}",
                         kJsonVersion, label("process", 1, 0, "host")));
  if (summary.device_batches > 0) file.write(",\n" + label("process", 2, 0, summary.device));
  std::set<std::pair<int, int>> named;
  for (const TraceEvent& event : summary.trace) {
    const int process = event.on_device ? 2 : 1;
    if (named.emplace(process, event.track).second) {
      file.write(",\n" + label("thread", process, event.track,
                               fmt::format("{} {}", event.on_device ? "stream" : "worker", event.track)));
    }
    const std::string details = event.on_device
                                    ? fmt::format(R"("batch": {}, "items": {})", event.id, event.items)
                                    : fmt::format(R"("input": {})", event.id);
    file.write(
        ",\n" +
        fmt::format(
            R"({{"ph": "X", "name": "{}", "cat": "{}", "pid": {}, "tid": {}, "ts": {:.1f}, "dur": {:.1f}, "args": {{{}}}}})",
            name_of(event.stage), event.on_device ? "gpu" : "cpu", process, event.track, event.start * 1e6,
            (event.end - event.start) * 1e6, details));
  }
  file.write("\n]}\n");
}

}  // namespace warpline::app
