#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/layout.h"
#include "graph/outline.h"
#include "graph/program.h"
#include "warpline/batch.h"

namespace warpline {

/// What a step knows of its input besides the layout.
struct StepInput {
  Slot slot = Program::kInput;
  /// The picture's true size, where it was decoded smaller at the step's own `draft_size`.
  std::optional<Size> full_size;
  /// The result will be rounded to u8. A step with one output may do that itself, as it stores.
  bool is_stored_as_bytes = false;
  /// For a step whose traits name a `with`. It has passed `check_operand`.
  std::optional<Operand> operand;
  /// The input is just the step's `rows_needed`.
  bool has_needed_rows_only = false;
  Annotations annotations;
};

/// Whether each index of an input's first axis is worked on alone, and gives that index of every output.
/// Such an input can be cut into pieces along it.
enum class Cut { never, input, input_and_operand };

/// The text of NAME.json. If the input fails by what that tells, the record is all that is written.
struct Record {
  std::string json;
  std::optional<InputError> failure;
  /// For a step that has both, in place of `Step::preview`.
  Payload preview;
};

struct StepPlan {
  /// A slot for each label and tag.
  std::vector<Slot> outputs;
  Cut cut = Cut::never;
  /// The math::RoundingStats, where the step rounded its own result.
  std::optional<Slot> tally;
  /// For a step that `has_record`: makes it from the values of the slots `recorded`.
  std::function<Record(std::span<const Payload>)> record;
  std::vector<Slot> recorded;
  /// One for each label; or none, if those of the input hold for the outputs too.
  std::vector<Annotations> annotations;
};

/// What a step's results are, which decides the formats that may hold them.
enum class Yield {
  /// Any format may round them.
  pictures,
  /// The input's own elements, of whatever type, which must not be rounded.
  elements,
  floats,
  indices,
  /// Nothing but its record.
  record,
};

/// A step's part in a transform and its inverse; see TransformNote.
enum class TransformRole {
  none,
  forward,
  inverse,
  /// Its result is still a transform, if its input was.
  filter,
};

/// What the engine must know of a step before any file is read.
struct StepTraits {
  /// As it is typed, such as "tensor slice".
  std::string name;
  /// The inputs that it takes, in words that read well after "it needs".
  std::string needs;
  /// There is an output for each label and tag. A label is a name's `{size}`, and a tag goes before the
  /// extension.
  std::vector<std::string> labels = {""};
  std::vector<std::string> tags = {""};
  /// The file or folder of its operand, if it has one.
  std::string with;
  /// That was given as `--reference`. One for all inputs is read before any of them.
  bool with_is_reference = false;
  /// Any other file that its options came from.
  std::string also_reads;
  /// Unset: the input's.
  std::optional<Format> default_format;
  Yield yield = Yield::pictures;
  /// A walk takes only the files that can hold numeric results.
  bool reads_numbers = false;
  /// An array that happens to have a picture's shape is not held to a picture's limits.
  bool reads_any_array = false;
  /// Set if its inputs are tables of matches: `--columns`, or nothing.
  std::optional<std::vector<std::string>> table_columns;
  /// It has a `draft_size`.
  bool drafts = false;
  bool is_same_on_any_device = false;
  /// False if the CPU takes no longer over it than over feeding a GPU.
  bool gains_from_gpu = true;
  /// Work that the size of a file does not tell of.
  double core_seconds_per_input = 0;
  /// Its options could ask for one more output, NAME.preview.png; and they do.
  bool offers_preview = false;
  bool has_preview = false;
  /// There is one more, NAME.json.
  bool has_record = false;
  TransformRole transform = TransformRole::none;
  /// A forward transform whose options alone already call for NAME.transform.json.
  bool has_unusual_options = false;
  /// Each result depends on whole lines of the input, so there is none where a sample has no data.
  bool needs_all_samples = false;
};

/// An operation with its options, and any constants that it loaded for the run. A command is a chain
/// of steps. One instance serves all threads.
class Step {
 public:
  virtual ~Step() = default;

  virtual StepTraits traits() const = 0;

  /// What its first output may be; nothing if it takes no such input. `operand` is null if not known yet.
  virtual Outlines outline(Outline input, const Layout* operand) const = 0;

  /// Throws InputError for an operand that suits no input.
  virtual void check_operand(const Layout& /*operand*/) const {}

  /// Appends the actions for one input. Throws InputError.
  virtual StepPlan plan(Program& program, const StepInput& input) const = 0;

  /// The least size at which a picture of size `full` may be decoded, if the user allowed less than all.
  virtual std::optional<Size> draft_size(Size /*full*/) const { return std::nullopt; }

  /// The part of an array that it reads, if it is sure of that, so that no more is taken from the file.
  virtual std::optional<RowRange> rows_needed(const Layout& /*whole*/) const { return std::nullopt; }

  /// A picture of the outputs, for a step that `has_preview`.
  virtual Payload preview(std::span<const Payload> outputs) const { return outputs.front(); }
};

}  // namespace warpline
