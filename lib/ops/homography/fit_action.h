#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/program.h"
#include "kernels/homography/fit_problem.h"
#include "warpline/homography.h"

namespace warpline {

/// Checks the options. Throws UsageError.
math::FitSettings fit_settings(const FitOptions& options);

/// Returns the first row of four values that has one which is not finite.
std::optional<std::size_t> first_row_not_finite(std::span<const double> values);

/// For tables that lie end to end, this has each one's first row, and then the number of rows.
using TableStarts = std::vector<std::int64_t>;

/// Fits tables that lie end to end, as rows of four f64. Its outputs are a math::FitResult for each table,
/// and a byte of mask for each row.
class FitAction final : public ActionOf<FitAction> {
 public:
  /// Throws InputError.
  FitAction(const math::FitSettings& settings, TableStarts starts);

  void run(const HostCall& call) const override;
  std::size_t scratch_bytes(int threads) const override;

  std::vector<Layout> outputs() const;
  const math::FitSettings& settings() const { return settings_; }
  std::size_t table_count() const { return starts_.size() - 1; }
  const TableStarts& starts() const { return starts_; }
  int rows_of(std::size_t table) const { return static_cast<int>(starts_[table + 1] - starts_[table]); }
  std::size_t total_work_bytes() const { return total_work_bytes_; }

  /// Describes the fit of one table, over a device's own arrays and the table's own work area.
  math::FitProblem bind(std::size_t table, const void* rows, std::uint8_t* work, void* results,
                        void* masks) const;

 private:
  math::FitSettings settings_;
  TableStarts starts_;
  std::size_t total_work_bytes_ = 0;
  std::size_t most_work_bytes_ = 0;
};

}  // namespace warpline
