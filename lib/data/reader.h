#pragma once

#include <functional>

#include "core/draws.h"
#include "data/input.h"
#include "warpline/error.h"

namespace warpline {

struct Member;

/// One item of a run. What it points to is the reader's, until the reader is told to release it.
struct Sample {
  enum class Kind {
    /// A picture, an array or a table, which goes through the graph.
    data,
    /// Another member of an archive, or anything else that goes straight to the writer.
    companion,
    /// It follows an archive's last member, and stands for the archive as a whole.
    end_of_archive,
  };

  /// Its place in the reader's order.
  std::size_t number = 0;
  /// The place, among the run's inputs, of the input that it is or comes from.
  std::size_t origin = 0;
  const Input* input = nullptr;
  Kind kind = Kind::data;
  /// Set if it is a member of an archive.
  const Member* member = nullptr;
  /// Set if the reader has already found it bad.
  std::optional<InputError> error = std::nullopt;
  /// These are the numbers for its random steps.
  Draws draws{0};
};

/// Yields the samples of a run in order, and need not know how many there are. Thread-safe.
class Reader {
 public:
  virtual ~Reader() = default;
  /// Whether there is a sample of that number. It may wait for a stream.
  virtual bool has(std::size_t number) = 0;
  /// Whether it has no sample for now. It is asked under the scheduler's lock, and so must take none. If that
  /// ends other than in a writer's `finish` or in `release`, the reader calls its waker.
  virtual bool is_waiting() const { return false; }
  virtual void set_waker(const std::function<void()>& /*wake*/) {}
  virtual Sample get(std::size_t number) = 0;
  virtual void release(std::size_t /*number*/) {}
  /// The run is ending early, so no more of any archive need be read.
  virtual void stop() {}
};

}  // namespace warpline
