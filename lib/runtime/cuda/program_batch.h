#pragma once

#include <map>
#include <vector>

#include "runtime/cuda/launchers.h"

namespace warpline::gpu {

/// The programs of several items, run together so that like actions share a launch.
class ProgramBatch {
 public:
  /// Device memory of the caller's for some slots. Nothing but a slot's own value is written there.
  using Places = std::map<Slot, void*>;

  /// Allocates every other slot of `program`, which must outlive this, for the stream's current batch. Its
  /// operands must have been read. `input` is the host's copy of its input, or null if the caller fills that
  /// in on the device.
  void add(Stream& stream, const Program& program, const void* input, const Places& places = {});

  /// Queues the copies of the inputs, and of the operands that the device does not hold already.
  void upload(Stream& stream) const;

  std::size_t phase_count() const;
  /// Queues the actions of one phase, after those of the phases before it. False if there are none.
  bool launch(Stream& stream, std::size_t phase);

  /// A value of the program that was added as number `item`.
  const DeviceArray& value(std::size_t item, Slot slot) const { return items_[item].slots[slot]; }

 private:
  struct Item {
    const Program* program;
    std::vector<DeviceArray> slots;
  };

  struct Upload {
    void* destination;
    ByteView source;
  };

  std::vector<Item> items_;
  std::vector<Upload> uploads_;
};

}  // namespace warpline::gpu
