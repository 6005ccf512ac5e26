#pragma once

#include <optional>
#include <vector>

#include "ops/convert/level_check.h"
#include "planning/chain.h"

namespace warpline {

/// What the program for one file depends on, besides the options.
struct FileFacts {
  Layout decoded;
  /// As in Header.
  std::shared_ptr<const Bytes> color_tables;
  int orientation = 1;
  /// Of the upright picture.
  Annotations annotations;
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
  /// One for each output.
  std::vector<Annotations> annotations;
  /// The last forward transform, if the outputs are its result.
  std::optional<TransformNote> transform;
  /// Set if storing the outputs may wreck their values. Those are judged as they were before any resampling,
  /// so that its ringing does not count: in the result `judged`, or in the result `tally` where a step
  /// rounded them itself, or else in the input.
  std::optional<LevelCheck::Rule> check;
  std::optional<std::size_t> judged;
  std::optional<std::size_t> tally;
  std::size_t output_count = 0;
  /// If there is a record: makes it from the last `recorded_count` results.
  std::function<Record(std::span<const Payload>)> record;
  std::size_t recorded_count = 0;
};

/// Throws InputError.
FileProgram plan_file(const FileFacts& file, const Chain& chain, const BatchOptions& options);

}  // namespace warpline
