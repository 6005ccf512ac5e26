#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/layout.h"
#include "core/program.h"

namespace warpline {

/// What a step knows of its input besides the layout.
struct StepInput {
  Slot slot = Program::kInput;
  /// The picture's true size, where it was decoded smaller at the step's own `draft_size`.
  std::optional<Size> full_size;
};

/// An operation with its options, and any constants that it loaded for the run. A command is a chain
/// of steps. One instance serves all threads.
class Step {
 public:
  virtual ~Step() = default;

  /// One label per output, for its name. They depend on the options alone.
  virtual std::vector<std::string> output_labels() const = 0;

  /// Appends the actions for one input, and returns a slot per label. Throws InputError.
  virtual std::vector<Slot> plan(Program& program, const StepInput& input) const = 0;

  /// Whether each picture of a batch is processed alone, so that the batch may be cut along N.
  virtual bool treats_pictures_alone() const = 0;

  /// The least size at which a picture of size `full` may be decoded, if the user allowed less than all.
  virtual std::optional<Size> draft_size(Size /*full*/) const { return std::nullopt; }
};

}  // namespace warpline
