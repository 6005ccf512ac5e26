#pragma once

#include "graph/program.h"
#include "kernels/tensor/runs.h"

namespace warpline {

/// Copies runs of bytes. For a pick, the second input is the indices as i64.
class RunsAction final : public ActionOf<RunsAction> {
 public:
  explicit RunsAction(const math::Runs& runs) : runs_(runs) {}

  void run(const HostCall& call) const override;
  bool only_moves_pixels() const override { return true; }

  /// The runs, over a device's own copy of the indices, or null.
  math::Runs bind(const void* indices) const;

 private:
  math::Runs runs_;
};

/// Copies the bytes in `slot` to a new slot, where they have the layout `result`.
Slot plan_copy(Program& program, Slot slot, const Layout& result);

}  // namespace warpline
