#pragma once

#include "graph/program.h"
#include "kernels/tensor/argmax.h"

namespace warpline {

/// Its outputs are the indices as i64 and, if it has two, the maxima.
class ArgmaxAction final : public ActionOf<ArgmaxAction> {
 public:
  explicit ArgmaxAction(const math::Reduction& reduction) : reduction_(reduction) {}

  void run(const HostCall& call) const override;

  const math::Reduction& reduction() const { return reduction_; }

 private:
  math::Reduction reduction_;
};

}  // namespace warpline
