#pragma once

#include "graph/program.h"
#include "kernels/tensor/argmax.h"

namespace warpline {

/// Its outputs are the indices as i64 and, if it has two, the values.
class TopkAction final : public ActionOf<TopkAction> {
 public:
  TopkAction(const math::Reduction& reduction, std::int64_t k) : reduction_(reduction), k_(k) {}

  void run(const HostCall& call) const override;
  std::size_t scratch_bytes(int threads) const override;

  const math::Reduction& reduction() const { return reduction_; }
  std::int64_t k() const { return k_; }

 private:
  math::Reduction reduction_;
  std::int64_t k_;
};

}  // namespace warpline
