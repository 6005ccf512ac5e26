#pragma once

#include <cstdint>
#include <vector>

#include "core/layout.h"
#include "graph/outline.h"
#include "graph/program.h"
#include "kernels/gather/gather.h"

namespace warpline {

/// Copies whole pixels to new places; see math::Gather.
class GatherAction final : public ActionOf<GatherAction> {
 public:
  using Offsets = std::vector<std::int64_t>;

  GatherAction(Offsets rows, Offsets columns, Bytes fill)
      : rows_(std::move(rows)), columns_(std::move(columns)), fill_(std::move(fill)) {}

  void run(const HostCall& call) const override;
  bool only_moves_pixels() const override { return true; }
  std::shared_ptr<const Action> narrowed(const Box& part) const override;
  std::size_t scratch_bytes(int /*threads*/) const override {
    return (rows_.size() + columns_.size()) * sizeof(std::int64_t);
  }

  const Offsets& rows() const { return rows_; }
  const Offsets& columns() const { return columns_; }
  /// The map, over a device's own copies of `rows()` and `columns()`.
  math::Gather bind(const std::int64_t* rows, const std::int64_t* columns) const;

 private:
  Offsets rows_;
  Offsets columns_;
  /// This is the pixel that fills, so its size is that of every pixel.
  Bytes fill_;
};

/// Does what `pictures_of` does, but reads a 1-D array as one gray row.
Pictures gathered_pictures(const Layout& layout);

/// Returns the outline of what `plan_orient` gives. Fails the input if it is not a picture.
Outline oriented_shape(Outline input, int orientation);

/// Turns the picture upright, from an EXIF orientation of 1 to 8.
Slot plan_orient(Program& program, Slot slot, int orientation);

/// Picks the given source rows and columns.
Slot plan_pick(Program& program, Slot slot, GatherAction::Offsets rows, GatherAction::Offsets columns);

/// Zeroes all but the kept rows and columns. A 1-D array is one row.
Slot plan_mask(Program& program, Slot slot, const std::vector<bool>& rows, const std::vector<bool>& columns);

/// Copies a box of the picture. What lies beyond the picture's edges becomes the pixel `fill`.
Slot plan_box(Program& program, Slot slot, const Box& box, Bytes fill = {});

}  // namespace warpline
