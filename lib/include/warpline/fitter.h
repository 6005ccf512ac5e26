#pragma once

#include <memory>
#include <span>
#include <vector>

#include "warpline/batch.h"

#pragma GCC visibility push(default)
namespace warpline {

/// Fits tables of matches that are in host memory, many at a time. It keeps its device from call to call.
class HomographyFitter {
 public:
  /// Any choice but `cuda` is the CPU. 0 threads takes what is allowed. Throws DeviceError.
  explicit HomographyFitter(DeviceChoice device = {}, int threads = 0);

  /// Each table is (N, 4) of f32 or f64, as x1, y1, x2, y2. A table's fit does not depend on the others.
  /// Throws UsageError for the options, InputError for a table, and DeviceError.
  std::vector<HomographyFit> fit(std::span<const ArrayView> tables, const FitOptions& options = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace warpline
#pragma GCC visibility pop
