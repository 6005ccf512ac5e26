#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/buffer.h"
#include "graph/program.h"
#include "runtime/timeline.h"
#include "warpline/error.h"

namespace warpline {

/// One item's visit to a device.
struct Task {
  enum class Status {
    pending,
    /// `results` holds a payload for each of the program's results.
    done,
    /// The host must take over: it decodes the input if there is a `decoder`, and else computes it.
    needs_host,
    /// `error` says why.
    failed,
  };

  virtual ~Task() = default;

  /// Slow tasks share batches and lanes only with each other.
  bool is_slow() const { return latency.count() > 0; }

  /// It is zero unless the program is that of a `SerialStage`.
  std::chrono::microseconds latency{};
  Program program;
  /// If it is set, it makes the program's input on the device, and `input` is not used.
  std::shared_ptr<const DecodeAction> decoder;
  /// It lies on the host or on this device, which leaves it unchanged.
  Payload input;
  Status status = Status::pending;
  /// Each comes as the program's `delivery` says.
  std::vector<Payload> results;
  std::optional<InputError> error;
};

/// The batch did not fit; the device is still sound.
class DeviceOutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One stream of a device, used by one thread. Batches on different lanes overlap.
class Lane {
 public:
  virtual ~Lane() = default;

  /// Uploads, computes and downloads, and sets each task's status. Whether it returns or throws
  /// (DeviceOutOfMemory, or DeviceError when the device is lost), the device is done with the tasks' memory.
  virtual void process(std::span<Task* const> batch) = 0;
};

/// An accelerator. It outlives its lanes and the buffers from `staging`.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  /// Gives the host memory that the device copies fastest.
  virtual Allocator& staging() = 0;
  /// It is called on the thread that will use the lane. The lane records its stages on track `number`.
  virtual std::unique_ptr<Lane> open_lane(int number, Timeline& timeline) = 0;
  virtual std::uint64_t peak_bytes() const = 0;
  /// Gives the device memory that is free or already this process's, or 0 if the device cannot tell.
  virtual std::uint64_t usable_bytes() const = 0;
};

}  // namespace warpline
