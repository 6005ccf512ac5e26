#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ops/convert/level_check.h"
#include "planning/chain.h"
#include "planning/placement.h"

namespace warpline {

/// What the program for one file depends on, besides the options.
struct FileFacts {
  Layout decoded;
  /// The tables and the orientation mean what they do in a Header.
  std::shared_ptr<const Bytes> color_tables;
  int orientation = 1;
  /// These are the annotations of the upright picture. If they have an `encoding`, all the `formats` name it.
  Annotations annotations;
  /// The picture's upright size, where the file was decoded smaller than it is.
  std::optional<Size> full_size;
  /// `decoded` holds just the first step's `rows_needed` or `box_needed`.
  bool has_needed_part_only = false;
  /// There is at least one. Several must agree on whether they keep the file's palette.
  std::vector<Format> formats;
  /// Each picture of a result that is a batch gets a file of its own, so any format may store that result.
  bool splits_batches = false;
  int threads = 1;
  /// The file's operands and its own parameters. There is an entry for each step, or the list ends early.
  std::vector<StepArguments> arguments;
};

/// One array of the last step, as one format stores it.
struct FileOutput {
  /// The name of the step's output port.
  std::string_view name;
  Format format = Format::png;
  /// The indices among the step's `labels` and among its `arrays`, which have the tags.
  std::size_t label = 0;
  std::size_t tag = 0;
  /// The index among the program's results. No other output has the same one.
  std::size_t result = 0;
  Annotations annotations;
  /// It counts the parts of a sample that has several, such as its boxes.
  std::size_t part = 0;
  /// It is unset unless the output is a picture.
  std::optional<Placement> placement = std::nullopt;
};

/// How to find out whether storing in one format wrecks the values. They are judged as they were before any
/// resampling, so that its ringing does not count.
struct PlannedCheck {
  Format format = Format::png;
  LevelCheck::Rule rule;
  /// The result that holds the values to judge. If it is unset, the decoded input is judged.
  std::optional<std::size_t> result;
  /// If a step rounded the values itself, `result` holds its statistics on this other result.
  std::optional<std::size_t> rounded;

  bool judges_input() const { return !result; }
  /// Adds what the results of one piece show, before they are encoded. It does nothing if `judges_input`.
  void add_results(LevelCheck& check, std::span<const Payload> results) const;
};

/// Leads from the decoded pixels to what the encoders take. The user's step i is the program's phase i + 1.
struct FileProgram {
  Program program;
  /// They are ordered by format, then by part, label and tag. They are also the program's first results.
  std::vector<FileOutput> outputs;
  std::vector<PlannedCheck> checks;
  /// Its `host_outputs` makes the preview and the record, from the results before they are encoded.
  Observations observations;
  /// There is one for each of the user's steps.
  std::vector<Cut> cuts;
  /// The last forward transform, if the outputs are its result.
  std::optional<TransformNote> transform;
  /// See `GraphPlan::view`.
  Placement view;
};

/// Plans the loading and the user's steps once, and the storing for each format. Throws InputError.
FileProgram plan_file(const FileFacts& file, const Chain& chain);

}  // namespace warpline
