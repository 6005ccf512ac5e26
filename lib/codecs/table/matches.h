#pragma once

#include <string>
#include <vector>

#include "codecs/source.h"
#include "io/input_file.h"

namespace warpline {

/// A file of matches, as text or as `.npy`. Throws InputError.
class MatchSource {
 public:
  /// `columns` is `--columns`, or empty.
  MatchSource(InputFile file, std::vector<std::string> columns);

  /// The most memory that `load` takes.
  std::size_t bytes_to_load() const;
  /// Its decoder gives finite f64, of the shape (N, 4) or (B, N, 4).
  Source::Loaded load(Allocator& memory) &&;

 private:
  InputFile file_;
  std::vector<std::string> columns_;
  bool is_array_ = false;
};

}  // namespace warpline
