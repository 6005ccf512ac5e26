#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "data/writer.h"

namespace warpline {

/// The arrays of a stack and their index, which have no names until `commit`. Rows take their places one at a
/// time, in order, and are then copied into the files side by side. A failed write spoils the whole stack.
class Stack {
 public:
  /// `paths` has one for each array, and then that of the index.
  Stack(std::vector<std::string> paths, const WriteRules& rules, std::size_t most_rows)
      : paths_(std::move(paths)), rules_(rules), most_rows_(most_rows) {
    rules_.is_durable = true;
  }

  /// Takes the row of `input`, which must outlive the sink, as this must.
  std::unique_ptr<Sink> sink_for(const std::string& input);
  std::vector<std::string> array_paths() const { return {paths_.begin(), paths_.end() - 1}; }
  /// What has spoilt the stack, if anything has. It may be called from any thread.
  std::optional<InputError> failure() const { return is_spoilt_ ? failure_ : std::nullopt; }
  /// Gives the files their names, if there is a row. Throws InputError, also if the stack is spoilt.
  /// The rows whose numbers are in `dropped`, which is sorted, are left out.
  void commit(Sink::Receipt& receipt, std::span<const std::size_t> dropped = {});

 private:
  class Row;

  void begin_row(const std::string& input);
  void begin_array(std::size_t array, const Layout& layout, const std::vector<TransformEntry>& transform);
  void drop_partial_row();
  void drop_rows(std::span<const std::size_t> dropped);
  void end_row(const std::string& input, std::string_view record);
  std::string preamble(std::size_t array, std::size_t rows) const;
  /// Returns the offset of a row in that array's file.
  std::size_t start_of(std::size_t array, std::size_t row) const;
  template <typename Write>
  void guard(Write write);

  std::vector<std::string> paths_;
  WriteRules rules_;
  std::size_t most_rows_;
  /// There is one for each path, from the first row on.
  std::vector<std::unique_ptr<AtomicFile>> files_;
  /// The layout of a row in each array.
  std::vector<Layout> layouts_;
  /// The first row's entry in the transform file, if the run writes such files.
  std::vector<TransformEntry> transform_;
  std::string first_input_;
  std::size_t rows_ = 0;
  /// An input failed part of the way through its row.
  bool has_partial_row_ = false;
  std::string pending_index_;
  std::once_flag spoiling_;
  std::optional<InputError> failure_;
  std::atomic<bool> is_spoilt_ = false;
};

}  // namespace warpline
