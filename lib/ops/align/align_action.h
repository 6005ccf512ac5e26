#pragma once

#include "core/layout.h"
#include "graph/program.h"
#include "kernels/align/align.h"

namespace warpline {

/// Converts one picture to gray f32, with any alpha blended over `background`. Throws InputError for anything
/// else.
Slot plan_gray(Program& program, Slot slot, Color background);

/// A reference as it is prepared once for many alignments: a math::FeatureSet, and then its gray picture.
struct PreparedReference {
  Size size;

  Layout layout() const;
  /// The features are found on the host, so that both devices align to the same ones.
  Buffer make(const Payload& picture, Color background, int threads) const;
  math::Plane picture_in(const void* data) const;
};

/// Aligns a picture from `plan_gray` to its second input, a PreparedReference. Its outputs are a
/// math::Alignment, the matches as rows of four f64, and a byte of mask for each.
class AlignAction final : public ActionOf<AlignAction> {
 public:
  AlignAction(const math::FitSettings& settings, Size picture, PreparedReference reference)
      : settings_(settings), picture_(picture), reference_(reference) {}

  void run(const HostCall& call) const override;
  std::size_t scratch_bytes(int threads) const override;

  static std::vector<Layout> outputs();

  struct Problems {
    math::SiftProblem sift;
    math::FitProblem fit;
    /// Its `fit` is for the caller to point at the device's copy.
    math::AlignProblem align;
  };

  /// Describes the work over a device's own arrays. `work` has `scratch_bytes`.
  Problems bind(const void* picture, const void* reference, void* work,
                const std::array<void*, 3>& results) const;

 private:
  math::FitSettings settings_;
  Size picture_;
  PreparedReference reference_;
};

}  // namespace warpline
