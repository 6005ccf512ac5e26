#pragma once

#include "graph/program.h"
#include "kernels/tensor/multiply.h"

namespace warpline {

/// Multiplies its two inputs, which are converted to the output's type as they are read.
class MultiplyAction final : public ActionOf<MultiplyAction> {
 public:
  MultiplyAction(const Layout& left, const Layout& right, const Layout& result);

  void run(const HostCall& call) const override;
  bool works_in_place() const override { return is_left_like_result_; }

  const math::Broadcast& left() const { return left_; }
  const math::Broadcast& right() const { return right_; }

 private:
  math::Broadcast left_;
  math::Broadcast right_;
  bool is_left_like_result_;
};

}  // namespace warpline
