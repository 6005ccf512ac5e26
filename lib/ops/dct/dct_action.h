#pragma once

#include <memory>
#include <vector>

#include "graph/program.h"
#include "ops/dct/line_transform.h"

namespace warpline {

/// Transforms u8 or floats of its precision along some axes. It has one output of that precision, or two:
/// the result rounded to u8, and its math::RoundingStats.
class DctAction final : public ActionOf<DctAction> {
 public:
  struct Part {
    math::Lines lines;
    std::shared_ptr<const LineTransform> transform;
  };

  /// One axis: its whole tiles, then the smaller one at its end, as far as it has them.
  struct Pass {
    int axis;
    std::vector<Part> parts;
  };

  DctAction(std::vector<Pass> passes, Layout floats, bool rounds, std::int64_t block)
      : passes_(std::move(passes)), floats_(std::move(floats)), rounds_(rounds), block_(block) {}

  void run(const HostCall& call) const override;
  std::size_t scratch_bytes(int threads) const override;
  /// Makes the floats outside a program. `source` may be `floats`, and is u8 if `reads_bytes`.
  void run_on(const void* source, bool reads_bytes, void* floats, Allocator& scratch, int threads) const;

  const std::vector<Pass>& passes() const { return passes_; }
  /// The result before any rounding.
  const Layout& floats() const { return floats_; }
  bool rounds() const { return rounds_; }
  std::int64_t block() const { return block_; }

 private:
  std::vector<Pass> passes_;
  Layout floats_;
  bool rounds_;
  std::int64_t block_;
};

}  // namespace warpline
