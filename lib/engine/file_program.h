#pragma once

#include <optional>
#include <vector>

#include "engine/chain.h"

namespace warpline {

/// What the program for one file depends on, besides the options.
struct FileFacts {
  Layout decoded;
  /// As in Header.
  std::shared_ptr<const Bytes> color_tables;
  int orientation = 1;
  /// Upright, where the file was decoded smaller than it is.
  std::optional<Size> full_size;
  /// `decoded` is the first step's `rows_needed`.
  bool has_needed_rows_only = false;
  Format format = Format::png;
  int threads = 1;
  /// One for each step.
  std::vector<std::optional<Operand>> operands;
};

/// From the decoded pixels to what the encoder takes: `--color`, `--channels`, orientation, the steps, and
/// the conversions that the output format needs. Result i is output i, and step i is phase i + 1.
struct FileProgram {
  Program program;
  /// One for each step.
  std::vector<Cut> cuts;
  /// Further results: values as they were before being rounded and clamped.
  std::vector<std::size_t> unrounded;
  /// Or, where the step rounded its own result, the math::LevelTally of that.
  std::optional<std::size_t> tally;
  /// What they were rounded to.
  ElementType stored_type = ElementType::u8;
  std::size_t output_count = 0;
  /// If there is a record: makes it from the last `recorded_count` results.
  std::function<Record(std::span<const Payload>)> record;
  std::size_t recorded_count = 0;
};

/// Throws InputError.
FileProgram plan_file(const FileFacts& file, const Chain& chain, const BatchOptions& options);

}  // namespace warpline
