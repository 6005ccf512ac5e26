#include <future>

#include "app/records.h"
#include "data/memory/dataset.h"
#include "io/atomic_file.h"
#include "python/src/fork_guard.h"
#include "python/src/options.h"

namespace warpline::python {
namespace {

/// Keeps the report of a run.
struct Collector final : BatchObserver {
  struct Line {
    std::size_t input;
    std::string json;
    std::string record;
  };

  explicit Collector(bool has_duplicates) : with_duplicates(has_duplicates) {}

  void finished(const InputResult& result) override {
    lines.push_back({result.index, app::report_line(result, with_duplicates), result.record});
  }
  void warned(const std::string& message) override { warnings.push_back(message); }

  bool with_duplicates;
  std::vector<Line> lines;
  std::vector<std::string> warnings;
};

nb::tuple run_files(const std::vector<BoundStep>& bound, const Texts& texts) {
  const std::vector<StepOptions> steps = steps_from(bound);
  BatchOptions options = batch_options_from(texts);
  std::atomic<bool> stop = false;
  options.stop = &stop;
  options.describe_results = true;
  const Activity activity(options.device.kind != DeviceChoice::Kind::cpu);
  const auto* audit = steps.empty() ? nullptr : std::get_if<AuditOptions>(&steps.back());
  Collector collector(audit != nullptr && audit->duplicates);
  auto running = std::async(std::launch::async, [&] { return run_batch(options, steps, collector); });
  try {
    wait_interruptibly(
        [&](auto patience) { return running.wait_for(patience) == std::future_status::ready; });
  } catch (const nb::python_error&) {
    stop = true;
    const nb::gil_scoped_release release;
    running.wait();
    throw;
  }
  const BatchSummary summary = running.get();
  if (summary.device_lost) throw DeviceError(*summary.device_lost);
  if (summary.stack_failure) throw InputError(*summary.stack_failure);

  std::ranges::stable_sort(collector.lines, {}, &Collector::Line::input);
  nb::list lines;
  for (const Collector::Line& line : collector.lines)
    lines.append(nb::make_tuple(str_of(line.json), line.record));
  nb::list warnings;
  for (const std::string& warning : collector.warnings) warnings.append(str_of(warning));
  const SetAudit set = summary.audit.value_or(SetAudit());
  return nb::make_tuple(lines, warnings, summary.device, set.mean, set.deviation);
}

void write_file(const nb::bytes& path, const nb::bytes& content, bool overwrite) {
  const std::string name = text_from(path);
  const ByteView bytes(static_cast<const std::uint8_t*>(content.data()), content.size());
  const Activity activity(false);
  const nb::gil_scoped_release release;
  AtomicFile file(name, {overwrite ? Replacing::any : Replacing::own});
  file.append(bytes);
  file.commit();
}

nb::list list_archive(const nb::bytes& path) {
  const Activity activity(false);
  std::vector<ListedMember> members;
  {
    const std::string name = text_from(path);
    const nb::gil_scoped_release release;
    members = list_members(name);
  }
  nb::list listed;
  for (const auto& [name, start, size] : members) listed.append(nb::make_tuple(str_of(name), start, size));
  return listed;
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("run_files", run_files);
  module.def("write_file", write_file);
  module.def("list_archive", list_archive);
}

}  // namespace warpline::python
