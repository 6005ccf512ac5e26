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

/// A picture as (C, H, W), gray too, or a batch as (N, C, H, W).
Slot plan_channels_first(Program& program, Slot slot);

}  // namespace warpline
