#pragma once

#include <vector>

#include "gpu/launchers.h"

namespace warpline::gpu {

/// The programs of several items, run together so that like actions share a launch.
class ProgramBatch {
 public:
  /// Allocates every slot of `program`, which must outlive this, for the stream's current batch.
  /// Returns where its input is to be put.
  void* add(Stream& stream, const Program& program);

  /// Queues all the actions.
  void launch(Stream& stream);

  /// A value of the program that was added as number `item`.
  const DeviceArray& value(std::size_t item, Slot slot) const { return items_[item].slots[slot]; }

 private:
  struct Item {
    const Program* program;
    std::vector<DeviceArray> slots;
  };

  std::vector<Item> items_;
};

}  // namespace warpline::gpu
