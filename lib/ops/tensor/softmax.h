#pragma once

#include "graph/program.h"
#include "kernels/tensor/argmax.h"

namespace warpline {

// Both actions take f16, f32 or f64, and give the one that `precision_for` names.

class SoftmaxAction final : public ActionOf<SoftmaxAction> {
 public:
  SoftmaxAction(const math::Reduction& reduction, bool keeps_type)
      : reduction_(reduction), keeps_type_(keeps_type) {}

  void run(const HostCall& call) const override;
  bool works_in_place() const override { return keeps_type_; }

  const math::Reduction& reduction() const { return reduction_; }

 private:
  math::Reduction reduction_;
  bool keeps_type_;
};

class SigmoidAction final : public ActionOf<SigmoidAction> {
 public:
  explicit SigmoidAction(bool keeps_type) : keeps_type_(keeps_type) {}

  void run(const HostCall& call) const override;
  bool works_in_place() const override { return keeps_type_; }

 private:
  bool keeps_type_;
};

}  // namespace warpline
