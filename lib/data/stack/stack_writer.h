#pragma once

#include "data/files/file_writer.h"
#include "data/stack/stack.h"

namespace warpline {

/// A row of one array for each sample. The stack is kept only if no sample was left out by a stop, so its
/// rows are told of at the end.
class StackWriter final : public Writer {
 public:
  /// The arguments must outlive it.
  StackWriter(const Destination& destination, const std::vector<Input>& inputs);

  bool is_ordered() const override { return true; }
  bool has_failed() const override { return stack_.failure().has_value(); }
  std::unique_ptr<Sink> open(const Sample& sample) override;
  void finish(const Sample& sample, Ending ending) override;
  void conclude() override;

 private:
  /// A sample that has not been told of yet.
  struct Waiting {
    std::size_t number;
    std::size_t origin;
    Sample::Kind kind;
    /// Null for a row of which there is no more to say.
    std::unique_ptr<InputResult> result;
    /// For a member of an archive, this is the hash of its `sample_key`.
    std::optional<std::uint64_t> key;
    /// It is null unless the run describes its results.
    std::unique_ptr<const Placements> placements;
  };

  /// Skips the rows of members whose WebDataset sample has a failure, and returns their numbers.
  std::vector<std::size_t> leave_out_failed_samples();
  void tell_waiting(const Sink::Receipt& receipt, const std::optional<InputError>& refusal);

  const Destination& to_;
  const std::vector<Input>& inputs_;
  Stack stack_;
  std::mutex mutex_;
  std::vector<Waiting> waiting_;
  std::atomic<bool> has_rows_ = false;
  std::atomic<bool> was_cut_short_ = false;
  std::atomic<bool> has_told_of_spoiling_ = false;
};

}  // namespace warpline
