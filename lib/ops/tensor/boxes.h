#pragma once

#include "graph/program.h"
#include "kernels/tensor/boxes.h"

namespace warpline {

/// Decodes deltas of any real type. The second input is the anchors, in the output's type.
class BoxesAction final : public ActionOf<BoxesAction> {
 public:
  BoxesAction(const math::BoxDecoding& decoding, bool keeps_type)
      : decoding_(decoding), keeps_type_(keeps_type) {}

  void run(const HostCall& call) const override;
  bool works_in_place() const override { return keeps_type_; }

  const math::BoxDecoding& decoding() const { return decoding_; }

 private:
  math::BoxDecoding decoding_;
  bool keeps_type_;
};

}  // namespace warpline
