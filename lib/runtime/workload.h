#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/buffer.h"
#include "graph/program.h"
#include "warpline/error.h"

namespace warpline {

/// One sample's way from its file to its outputs, as the scheduler sees it. A sample is one piece, or
/// several if it is a large array or has pages; different pieces are worked on at once. Any call may throw
/// InputError, which fails this sample alone. Destroying a job that was not committed discards what it wrote.
class Job {
 public:
  virtual ~Job() = default;

  /// Gives the memory that `load` takes until the job ends.
  virtual std::size_t bytes_to_load() const = 0;

  struct Pieces {
    std::size_t count = 1;
    /// The most memory that one piece needs, from `decode` to `write`.
    std::size_t bytes_each = 0;
  };

  /// Reads the file and its header.
  virtual Pieces load(Allocator& memory) = 0;

  virtual Program plan(std::size_t piece) const = 0;
  /// Offers the piece to a device that is about to compute it, in place of `decode`. If the device hands it
  /// back, `decode` is called after all. The result is null if the codec has no device stages for this piece.
  virtual std::shared_ptr<const DecodeAction> decode_action(std::size_t /*piece*/) const { return nullptr; }
  /// Offers in the same way a piece whose elements lie on the run's device already.
  virtual std::shared_ptr<const DeviceBuffer> device_input(std::size_t /*piece*/) const { return nullptr; }
  /// Fills `destination`, which lies on the host.
  virtual void decode(std::size_t piece, const Payload& destination) = 0;
  /// Replaces the program's results with what `write` needs. Those of a device come as `Program::Delivery`
  /// says, and those of the host as plain elements.
  virtual void encode(std::size_t piece, std::vector<Payload>& results) = 0;
  /// It is called for one piece at a time, in order.
  virtual void write(std::size_t piece, const std::vector<Payload>& results) = 0;
  /// It is called after the last piece is written. In an ordered workload the next sample may be written
  /// meanwhile.
  virtual void commit() = 0;
};

/// How a sample ended. With neither `committed` nor an error it was skipped.
struct Outcome {
  bool committed = false;
  std::optional<InputError> error;
  /// It was skipped because the run was ending early.
  bool was_stopped = false;
};

/// The samples of a run. Called from several threads at once.
class Workload {
 public:
  virtual ~Workload() = default;

  /// Whether there is a sample of that number; they count from 0 with no gap. It is asked once for each, in
  /// nearly their order. It may wait for a stream, but not for the work on earlier samples. Must not throw.
  virtual bool has(std::size_t index) = 0;
  /// While this holds, no new sample is opened. If it turns false other than in `finish`, the workload must
  /// then call its waker.
  virtual bool is_backlogged() const { return false; }
  /// Gives the workload its waker before the first sample, and takes it back with an empty one at the end.
  virtual void set_waker(const std::function<void()>& /*wake*/) {}
  /// Whether samples must also be written one at a time, in order, as the rows of one file are.
  virtual bool is_ordered() const = 0;
  /// Returns the sample's job, or null to skip it. May throw InputError.
  virtual std::unique_ptr<Job> open(std::size_t index) = 0;
  /// Called exactly once for every sample. `job` is null if it was not opened. Must not throw.
  virtual void finish(std::size_t index, std::unique_ptr<Job> job, const Outcome& outcome) = 0;
};

}  // namespace warpline
