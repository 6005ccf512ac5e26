#include "warpline/fitter.h"

#include <algorithm>
#include <mutex>

#include "core/error.h"
#include "core/layout.h"
#include "engine/in_memory.h"
#include "ops/homography/fit_report.h"
#include "runtime/cuda.h"
#include "runtime/resources.h"
#include "runtime/scheduler.h"

namespace warpline {
namespace {

/// Neighbouring tables, which travel as one array.
class TablesJob final : public Job {
 public:
  TablesJob(std::span<const ArrayView> tables, std::size_t first_number, std::span<HomographyFit> fits,
            const MemoryOperation& operation, const math::FitSettings& settings, int threads)
      : tables_(tables), first_number_(first_number), fits_(fits), settings_(settings) {
    for (const ArrayView& table : tables) starts_.push_back(starts_.back() + table.layout.shape[0]);
    planned_ = operation.plan({ElementType::f64, {starts_.back(), 4}}, std::nullopt, starts_, threads);
  }

  std::size_t bytes_to_load() const override { return 0; }
  Pieces load(Allocator& /*memory*/) override { return {1, planned_.program.footprint()}; }
  Program plan(std::size_t /*piece*/) const override { return planned_.program; }

  void decode(std::size_t /*piece*/, const Payload& destination) override {
    auto* next = destination.data.as<double>();
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      const std::span copy(next, 4 * tables_[i].layout.shape[0]);
      const void* given = tables_[i].data;
      next = tables_[i].layout.type == ElementType::f64
                 ? std::copy_n(static_cast<const double*>(given), copy.size(), next)
                 : std::copy_n(static_cast<const float*>(given), copy.size(), next);
      if (const auto row = first_row_not_finite(copy))
        fail(ErrorCode::damaged, "table {}, row {}: a coordinate is not finite", first_number_ + i, *row);
    }
  }

  void encode(std::size_t /*piece*/, std::vector<Payload>& results) override {
    std::ranges::move(read_fits(planned_.observations.values(results), starts_, settings_), fits_.begin());
  }

  void write(std::size_t /*piece*/, const std::vector<Payload>& /*results*/) override {}
  void commit() override {}

 private:
  std::span<const ArrayView> tables_;
  std::size_t first_number_;
  std::span<HomographyFit> fits_;
  math::FitSettings settings_;
  TableStarts starts_ = {0};
  MemoryOperation::Planned planned_;
};

class TablesWorkload final : public Workload {
 public:
  TablesWorkload(std::span<const ArrayView> tables, const FitOptions& options, int threads)
      : fits(tables.size()), tables_(tables), operation_(options, false), settings_(fit_settings(options)) {
    // Each copy to a GPU has a cost of its own, so a job is about 2 MiB, as long as every thread gets some.
    constexpr std::int64_t kJobRows = 1 << 16;
    const std::size_t most_tables = std::max<std::size_t>(tables.size() / (std::size_t{4} * threads), 1);
    std::int64_t rows = kJobRows;
    for (std::size_t i = 0; i < tables.size(); ++i) {
      const Layout& layout = tables[i].layout;
      if (layout.shape.size() != 2 || layout.shape[0] < 0 || layout.shape[1] != 4 ||
          precision_for(layout.type) != layout.type)
        fail(ErrorCode::mismatch, "table {} is {} {}, not (N, 4) of f32 or f64", i, name_of(layout.type),
             to_string(layout.shape));
      if (rows >= kJobRows || i - starts_.back() == most_tables) {
        starts_.push_back(i);
        rows = 0;
      }
      rows += layout.shape[0];
    }
    threads_per_job_ =
        std::max(threads / static_cast<int>(std::clamp<std::size_t>(starts_.size(), 1, threads)), 1);
    starts_.push_back(tables.size());
  }

  std::size_t size() const { return starts_.size() - 1; }
  bool has(std::size_t index) override { return index < size(); }
  bool is_ordered() const override { return false; }

  std::unique_ptr<Job> open(std::size_t index) override {
    const std::size_t first = starts_[index];
    const std::size_t count = starts_[index + 1] - first;
    return std::make_unique<TablesJob>(tables_.subspan(first, count), first,
                                       std::span(fits).subspan(first, count), operation_, settings_,
                                       threads_per_job_);
  }

  void finish(std::size_t index, std::unique_ptr<Job> /*job*/, const Outcome& outcome) override {
    const std::lock_guard lock(mutex_);
    if (!outcome.error || index > failed_index_) return;
    error = outcome.error;
    failed_index_ = index;
  }

  std::vector<HomographyFit> fits;
  /// This is the error of the first table that failed.
  std::optional<InputError> error;

 private:
  std::span<const ArrayView> tables_;
  MemoryOperation operation_;
  math::FitSettings settings_;
  std::vector<std::size_t> starts_;
  int threads_per_job_;
  std::mutex mutex_;
  std::size_t failed_index_ = SIZE_MAX;
};

/// This bounds the tables in flight, and the pinned memory that is kept for the next call.
constexpr std::size_t kMemoryBytes = 512 * kMiB;

}  // namespace

struct HomographyFitter::State {
  std::shared_ptr<Device> device;
  int threads;
};

HomographyFitter::HomographyFitter(DeviceChoice device, int threads)
    : state_(std::make_shared<State>(State{
          device.kind == DeviceChoice::Kind::cuda ? start_cuda_device(device.index, kMemoryBytes) : nullptr,
          threads > 0 ? threads : available_resources().threads})) {}

std::vector<HomographyFit> HomographyFitter::fit(std::span<const ArrayView> tables,
                                                 const FitOptions& options) const {
  if (!options.columns.empty()) refuse("`columns` is for batches; pass tables of four columns");
  TablesWorkload workload(tables, options, state_->threads);
  ScheduleOptions schedule;
  schedule.threads = static_cast<int>(std::clamp<std::size_t>(workload.size(), 1, state_->threads));
  schedule.memory_bytes = kMemoryBytes;
  schedule.fail_fast = true;
  schedule.required_device = state_->device;
  Timeline timeline(false);
  if (const auto loss = run_schedule(workload, schedule, timeline).device_error) throw DeviceError(*loss);
  if (workload.error) throw InputError(*workload.error);
  return std::move(workload.fits);
}

}  // namespace warpline
