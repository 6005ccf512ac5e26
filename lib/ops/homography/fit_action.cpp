#include "ops/homography/fit_action.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/error.h"
#include "core/thread_pool.h"
#include "ops/homography/host_fit.h"

namespace warpline {

math::FitSettings fit_settings(const FitOptions& options) {
  using Method = math::FitSettings::Method;
  constexpr std::int64_t kMostIterations = 2'000'000'000;
  if (!(options.threshold > 0) || !std::isfinite(options.threshold)) refuse("`threshold` must be above 0");
  if (options.iterations < 1 || options.iterations > kMostIterations)
    refuse("`iterations` must be from 1 to {}", kMostIterations);
  if (!(options.confidence > 0 && options.confidence <= 1))
    refuse("`confidence` must be above 0 and at most 1, as in 0.999");
  const Method method = options.method == FitMethod::msac     ? Method::msac
                        : options.method == FitMethod::ransac ? Method::ransac
                        : options.method == FitMethod::lmeds  ? Method::lmeds
                                                              : Method::lsq;
  return {options.model.value_or(Model::homography),
          method,
          options.threshold,
          options.confidence,
          static_cast<std::uint32_t>(options.iterations),
          options.seed,
          options.precision == Precision::f64,
          true};
}

std::optional<std::size_t> first_row_not_finite(std::span<const double> values) {
  const auto found = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  return found == values.end() ? std::nullopt : std::optional<std::size_t>((found - values.begin()) / 4);
}

FitAction::FitAction(const math::FitSettings& settings, TableStarts starts)
    : settings_(settings), starts_(std::move(starts)) {
  for (std::size_t table = 0; table < table_count(); ++table) {
    if (starts_[table + 1] - starts_[table] > math::FitProblem::kMostMatches)
      fail(ErrorCode::too_large, "a table can have {} matches", math::FitProblem::kMostMatches);
    const std::size_t bytes = math::FitProblem::work_bytes(rows_of(table));
    total_work_bytes_ += bytes;
    most_work_bytes_ = std::max(most_work_bytes_, bytes);
  }
}

std::vector<Layout> FitAction::outputs() const {
  return {{ElementType::u64,
           {static_cast<std::int64_t>(table_count()), sizeof(math::FitResult) / sizeof(std::uint64_t)}},
          {ElementType::u8, {starts_.back()}}};
}

std::size_t FitAction::scratch_bytes(int threads) const {
  return std::min(total_work_bytes_, most_work_bytes_ * threads);
}

math::FitProblem FitAction::bind(std::size_t table, const void* rows, std::uint8_t* work, void* results,
                                 void* masks) const {
  return {settings_,
          static_cast<const double*>(rows) + 4 * starts_[table],
          rows_of(table),
          work,
          static_cast<math::FitResult*>(results) + table,
          static_cast<std::uint8_t*>(masks) + starts_[table]};
}

void FitAction::run(const HostCall& call) const {
  const auto workers = static_cast<int>(std::min<std::size_t>(call.threads, table_count()));
  // Tables differ widely in the time they take, so each worker takes the next that is left.
  std::atomic<std::size_t> next = 0;
  run_in_parallel(workers, [&](int /*share*/) {
    const Buffer memory = call.scratch.allocate(most_work_bytes_ + 64);
    std::uint8_t* work = memory.data() + -reinterpret_cast<std::uintptr_t>(memory.data()) % 64;
    for (std::size_t table = next++; table < table_count(); table = next++)
      fit_on_host(
          bind(table, call.input.data.data(), work, call.outputs[0].data.data(), call.outputs[1].data.data()),
          call.threads / workers);
  });
}

}  // namespace warpline
