#pragma once

#include <map>
#include <vector>

#include "graph/program.h"
#include "runtime/device_stream.h"

namespace warpline {

/// The programs of several items, run together so that like actions share a launch.
class ProgramBatch {
 public:
  /// The caller may give some slots device memory of its own. Nothing but a slot's own value is written
  /// there.
  using Places = std::map<Slot, void*>;

  /// Allocates every other slot of `program`, which must outlive this, for the stream's current batch. Its
  /// operands must have been read. `input` is the host's copy of its input, or null if the caller fills that
  /// in on the device.
  void add(DeviceStream& stream, const Program& program, const void* input, const Places& places = {});

  /// Queues the copies of the inputs, and of the operands that the device does not hold already.
  void upload(DeviceStream& stream) const;

  std::size_t phase_count() const;
  /// Queues the actions of one phase, after those of the phases before it. Returns false if there are none.
  bool launch(DeviceStream& stream, std::size_t phase);

  /// Gives a value of the program that was added as number `item`.
  const DeviceArray& value(std::size_t item, Slot slot) const { return items_[item].slots[slot]; }
  /// Tells why that item has no results, if a launcher found its data bad.
  const std::optional<InputError>& failure(std::size_t item) const { return items_[item].failure; }

 private:
  struct Item {
    const Program* program;
    std::vector<DeviceArray> slots;
    std::optional<InputError> failure = std::nullopt;
  };

  struct Upload {
    void* destination;
    ByteView source;
  };

  std::vector<Item> items_;
  std::vector<Upload> uploads_;
};

}  // namespace warpline
