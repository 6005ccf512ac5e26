#pragma once

#include <memory>

#include "core/shared_cache.h"
#include "graph/program.h"
#include "ops/resize/weights.h"

namespace warpline {

/// Filters across, rounds to the sample type, then filters down. Channels are independent.
class ResampleAction final : public ActionOf<ResampleAction> {
 public:
  /// `cache` must outlive any call of `narrowed`.
  ResampleAction(const Layout& input, std::shared_ptr<const AxisWeights> across,
                 std::shared_ptr<const AxisWeights> down, SharedCache<AxisWeights>& cache);

  void run(const HostCall& call) const override;
  std::size_t scratch_bytes(int threads) const override;
  std::shared_ptr<const Action> narrowed(const Box& part) const override;

  const std::shared_ptr<const AxisWeights>& across() const { return across_; }
  const std::shared_ptr<const AxisWeights>& down() const { return down_; }

 private:
  std::size_t pixel_bytes_;
  std::shared_ptr<const AxisWeights> across_;
  std::shared_ptr<const AxisWeights> down_;
  SharedCache<AxisWeights>& cache_;
};

}  // namespace warpline
