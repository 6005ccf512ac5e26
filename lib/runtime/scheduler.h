#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/device.h"
#include "runtime/device_feeder.h"
#include "runtime/workload.h"

namespace warpline {

struct ScheduleOptions {
  int threads = 1;
  /// Bounds the bytes in flight. What alone needs more runs when nothing else does.
  std::size_t memory_bytes = SIZE_MAX;
  /// If it is set, the host's buffers come from here, so that results may outlive the run.
  Allocator* host_memory = nullptr;
  /// The batches on a device are sized as if it had no more memory than this.
  std::uint64_t device_bytes = UINT64_MAX;
  /// In an ordered run, no work starts while this many results wait for one that must be written first.
  std::size_t most_awaiting_turn = 256;
  /// After a failure, no later sample is written.
  bool fail_fast = false;
  /// Either ends the run early.
  const std::atomic<bool>* stop = nullptr;
  const std::atomic<bool>* abort = nullptr;

  /// Does all the computing; if it is lost, the run stops.
  std::shared_ptr<Device> required_device;
  /// But a sample that this device refuses, or has no room for, is computed by the host and does not fail.
  bool host_takes_refused = false;
  /// In place of a required device, this starts one in the background, and gives null if there is none. Half
  /// the threads compute until it is ready, and the host does whatever it cannot. It suits only work whose
  /// results are the same on both.
  std::function<std::shared_ptr<Device>()> optional_device;
  FeedOptions feed;
};

struct ScheduleResult {
  /// This is empty unless a device computed something.
  std::string device_name;
  std::size_t device_batches = 0;
  std::size_t device_items = 0;
  std::uint64_t peak_device_bytes = 0;
  /// Why a device, required or optional, stopped or never started.
  std::optional<DeviceError> device_error;
};

/// Takes every sample through read, decode, compute, encode and write, and returns when all have finished.
ScheduleResult run_schedule(Workload& workload, const ScheduleOptions& options, Timeline& timeline);

}  // namespace warpline
