#pragma once

#include "graph/program.h"
#include "kernels/tensor/nms.h"

namespace warpline {

/// The input is the boxes and the second is the scores, both in the output's type. The output is planned with
/// a row for each box, and shrinks to those that are kept.
class NmsAction final : public ActionOf<NmsAction> {
 public:
  explicit NmsAction(const math::Suppression& suppression) : suppression_(suppression) {}

  void run(const HostCall& call) const override;
  std::size_t scratch_bytes(int /*threads*/) const override { return suppression_.boxes * 96; }

  const math::Suppression& suppression() const { return suppression_; }

 private:
  math::Suppression suppression_;
};

/// Returns why an array with that verdict fails, if it does.
std::optional<InputError> failure_of(const math::SuppressionVerdict& verdict);

}  // namespace warpline
