#pragma once

#include <atomic>
#include <memory>

#include "data/sink.h"
#include "io/atomic_file.h"
#include "warpline/error.h"

namespace warpline {

/// The arrays of `--stack` and their index, which have no names until `commit`. Rows are written one at a
/// time, in the order that they are to have. A failed write spoils the whole stack.
class Stack {
 public:
  /// `paths` and `transform_path` are those of Outputs.
  Stack(std::vector<std::string> paths, std::string transform_path, const WriteRules& rules,
        std::size_t most_rows)
      : paths_(std::move(paths)),
        transform_path_(std::move(transform_path)),
        rules_(rules),
        most_rows_(most_rows) {
    rules_.is_durable = true;
  }

  /// For the row of `input`, which must outlive it, as this must.
  std::unique_ptr<Sink> sink_for(const std::string& input);

  std::vector<std::string> array_paths() const { return {paths_.begin(), paths_.end() - 1}; }
  /// May be called from any thread.
  bool is_spoilt() const { return is_spoilt_; }
  /// Likewise. Throws InputError with `exists` if it is spoilt because one of its names may not be taken.
  void check_names_are_free() const;
  /// Gives the files their names, if there is a row. Throws InputError, also if the stack is spoilt.
  void commit(Sink::Receipt& receipt);

 private:
  class Row;

  void begin_row(const std::string& input, const Sink::Contents& contents);
  void drop_partial_row();
  void end_row(const std::string& input, const std::optional<std::string>& record);
  std::string preamble(std::size_t array, std::size_t rows) const;
  template <typename Write>
  void guard(Write write);

  std::vector<std::string> paths_;
  std::string transform_path_;
  WriteRules rules_;
  std::size_t most_rows_;
  /// One for each path, from the first row on.
  std::vector<std::unique_ptr<AtomicFile>> files_;
  /// Of a row, in each array.
  std::vector<Layout> layouts_;
  std::optional<std::string> transform_;
  std::string first_input_;
  std::size_t rows_ = 0;
  /// An input failed part of the way through its row.
  bool has_partial_row_ = false;
  std::string pending_index_;
  std::optional<InputError> failure_;
  std::atomic<bool> is_spoilt_ = false;
};

}  // namespace warpline
