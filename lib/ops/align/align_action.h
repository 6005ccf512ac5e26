#pragma once

#include "graph/program.h"
#include "ops/align/aligner.h"

namespace warpline {

/// Aligns a picture from `plan_gray` to its second input, a PreparedReference. Its outputs are an
/// AlignResult, the matches as rows of four f64, and a byte of mask for each.
class AlignAction final : public ActionOf<AlignAction> {
 public:
  AlignAction(const AlignSettings& settings, Size picture, PreparedReference reference)
      : settings_(settings), picture_(picture), reference_(reference) {}

  void run(const HostCall& call) const override;
  std::size_t scratch_bytes(int /*threads*/) const override { return AlignTask::work_bytes(picture_); }

  static std::vector<Layout> outputs();

  /// Describes the work over a device's own arrays.
  AlignTask bind(const void* picture, const void* reference, const void* reference_on_host,
                 const std::array<void*, 3>& results) const;

 private:
  AlignSettings settings_;
  Size picture_;
  PreparedReference reference_;
};

}  // namespace warpline
