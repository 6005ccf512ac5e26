#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/layout.h"
#include "core/program.h"
#include "warpline/batch.h"

namespace warpline {

/// What a step knows of its input besides the layout.
struct StepInput {
  Slot slot = Program::kInput;
  /// The picture's true size, where it was decoded smaller at the step's own `draft_size`.
  std::optional<Size> full_size;
  /// How many threads the input may use, where there are fewer inputs than threads.
  int threads = 1;
  /// The result will be rounded to u8. A step with one output may do that itself, as it stores: it then
  /// returns two slots, the second for the math::LevelTally of the rounding.
  bool is_stored_as_bytes = false;
};

/// What the engine must know of a step before any file is read.
struct StepTraits {
  /// One for each output, for its name.
  std::vector<std::string> labels = {""};
  /// Unset: the input's.
  std::optional<Format> default_format;
  /// Its results must not be rounded.
  bool gives_numbers = false;
  /// A walk takes only the files that can hold such results.
  bool reads_numbers = false;
  bool is_same_on_any_device = true;
  /// There is one more output, NAME.preview.png.
  bool has_preview = false;
};

/// An operation with its options, and any constants that it loaded for the run. A command is a chain
/// of steps. One instance serves all threads.
class Step {
 public:
  virtual ~Step() = default;

  virtual StepTraits traits() const = 0;

  /// Appends the actions for one input, and returns a slot per label. Throws InputError.
  virtual std::vector<Slot> plan(Program& program, const StepInput& input) const = 0;

  /// Whether each picture of a batch is processed alone, so that the batch may be cut along N.
  virtual bool treats_pictures_alone() const = 0;

  /// The least size at which a picture of size `full` may be decoded, if the user allowed less than all.
  virtual std::optional<Size> draft_size(Size /*full*/) const { return std::nullopt; }

  /// A picture of the first result, for a step that `has_preview`.
  virtual Payload preview(const Payload& result) const { return result; }
};

}  // namespace warpline
