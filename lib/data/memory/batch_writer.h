#pragma once

#include <array>
#include <chrono>
#include <condition_variable>

#include "data/memory/epoch_reader.h"
#include "data/reorder_buffer.h"
#include "data/writer.h"

namespace warpline {

/// The results of some places of an epoch, for a caller to take.
struct Batch {
  /// A failure or a warning of one item. A warning has no code.
  struct Remark {
    std::size_t item;
    std::optional<ErrorCode> code;
    std::string text;
  };

  /// If the batch is stacked there is an array for each output, and else all those of each row in turn.
  std::vector<Payload> arrays;
  /// These three have an entry for each row. A box is the part of the upright input that the row comes from,
  /// as its left, top, right and bottom edges.
  std::vector<std::int64_t> items;
  std::vector<std::array<std::int64_t, 4>> boxes;
  std::vector<std::uint8_t> flipped;
  std::vector<Remark> remarks;
  /// The next batch starts at this place.
  std::size_t end_place = 0;
  /// It is set, in place of the arrays, if the rows could not be put together.
  std::exception_ptr error;
};

struct BatchingOptions {
  /// Without this, each row has arrays of its own, which may differ in shape.
  bool stacks = true;
  /// The first failure ends the batch that it would be in, and no item stands in for it.
  bool stops_at_failure = false;
  /// Work runs ahead of the caller by up to this many rows or bytes, but by two batches in any case.
  std::size_t most_rows_ahead = 0;
  std::size_t most_bytes_ahead = SIZE_MAX;
  /// Copies arrays, of which all have one size, end to end into new memory of that layout. Threads call it at
  /// once.
  std::function<Payload(Layout layout, std::span<const Payload* const> parts)> join;
};

/// Gathers the results of an EpochReader's samples into batches, in the order of their places.
class BatchWriter final : public Writer {
 public:
  /// `dataset`, `epoch` and `reader` must outlive it.
  BatchWriter(const Dataset& dataset, const Epoch& epoch, std::size_t first_place, EpochReader& reader,
              BatchingOptions options);

  std::unique_ptr<Sink> open(const Sample& sample) override;
  void finish(const Sample& sample, Ending ending) override;
  void conclude() override;

  /// Tells whether `take` would return at once, after waiting for that for at most `patience`.
  bool wait(std::chrono::milliseconds patience);
  /// Returns the next batch, or nothing at the end. The last may have remarks alone.
  std::optional<Batch> take();

 private:
  /// What became of one place. It has no results if it is left out.
  struct Row {
    std::size_t item = 0;
    std::vector<Payload> results;
    Placement view;
    std::vector<Batch::Remark> remarks;
  };
  struct Gathered {
    std::size_t number = 0;
    Batch batch;
    std::vector<std::vector<Payload>> rows;
  };

  void gather(Row& row, std::vector<Gathered>& complete);
  void widen_for(const Row& first);
  void publish(Gathered gathered);
  void join_rows(Gathered& gathered) const;
  bool is_ready() const { return done_.contains(taken_) || has_ended_; }

  const Dataset& dataset_;
  const Epoch& epoch_;
  const std::size_t first_place_;
  EpochReader& reader_;
  const BatchingOptions options_;

  AdaptiveMutex rows_mutex_;
  ReorderBuffer<Row> rows_;
  /// By place, these are the failures of the samples that others now stand in for.
  std::map<std::size_t, std::vector<Batch::Remark>> replaced_;
  /// Only the thread that drains `rows_` uses these two.
  Gathered gathering_;
  bool has_widened_ = false;

  std::mutex done_mutex_;
  std::condition_variable has_done_;
  std::map<std::size_t, Batch> done_;
  std::size_t taken_ = 0;
  bool has_ended_ = false;
};

}  // namespace warpline
