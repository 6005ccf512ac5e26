#pragma once

#include <memory>

#include "graph/program.h"
#include "ops/tensor/tile_tables.h"

namespace warpline {

class TransposeAction final : public ActionOf<TransposeAction> {
 public:
  explicit TransposeAction(std::shared_ptr<const TileTables> tables) : tables_(std::move(tables)) {}

  void run(const HostCall& call) const override;
  bool only_moves_pixels() const override { return true; }
  std::size_t scratch_bytes(int /*threads*/) const override { return tables_->bytes(); }

  const std::shared_ptr<const TileTables>& tables() const { return tables_; }

 private:
  std::shared_ptr<const TileTables> tables_;
};

/// Reads the elements in `slot` as an array of `shape`, and permutes its axes as NumPy's `transpose` does.
/// `result` is the layout that the permuted elements are given.
Slot plan_transpose(Program& program, Slot slot, const Shape& shape, const std::vector<int>& axes,
                    const Layout& result);

}  // namespace warpline
