#pragma once

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/layout.h"
#include "graph/named.h"
#include "graph/outline.h"
#include "graph/program.h"
#include "graph/traits.h"

namespace warpline {

/// What one sample brings for one step.
struct StepArguments {
  /// They have the names of the step's operand ports, and have passed `check_operand`.
  Named<Operand> operands;
  /// The sample's own parameters, if it has any. A step that takes some names their type in its header.
  std::any parameters;
  /// The step, and all after it, are planned this many times. Each part gets outputs of its own.
  std::size_t parts = 1;
};

/// What a step knows of its input besides the layout.
struct StepInput {
  Slot slot = Program::kInput;
  /// The picture's true size, where it was decoded at the step's own `draft_size` or `box_needed`.
  std::optional<Size> full_size;
  /// The result will be rounded to u8. A step with one output may do that itself, as it stores.
  bool is_stored_as_bytes = false;
  /// The input holds just the step's `rows_needed` or `box_needed`.
  bool has_needed_part_only = false;
  Annotations annotations;
  /// This is null if the sample brings none.
  const StepArguments* arguments = nullptr;
  /// This counts the `StepArguments::parts` from 0.
  std::size_t part = 0;

  /// Returns null if the operand was not given. In the check before the run, it also returns null for an
  /// operand that differs from sample to sample.
  const Operand* operand(std::string_view name) const {
    return arguments != nullptr ? arguments->operands.find(name) : nullptr;
  }
  /// Returns null if the sample has no parameters of that type.
  template <typename Parameters>
  const Parameters* parameters() const {
    return arguments != nullptr ? std::any_cast<Parameters>(&arguments->parameters) : nullptr;
  }
};

/// Whether each index of an input's first axis is worked on alone, and gives that index of every output.
/// Such an input can be cut into pieces along it, and its operands either stay whole or are cut with it.
enum class Cut { never, input, input_and_operands };

/// The outputs that are made on the host once the program has run.
struct HostOutputs {
  std::optional<std::string> record;
  std::optional<Payload> preview;
  /// If the input fails by what the record tells, none of its arrays is written.
  std::optional<InputError> failure;
  std::optional<PictureAudit> audit;
  /// This is for the run's writer. A step that gives any names their type in its header.
  std::any findings;
};

using HostStage = std::function<HostOutputs(const Named<Payload>& observed)>;

struct StepPlan {
  /// There is a slot for each label, and within a label for each of the traits' `arrays`.
  std::vector<Slot> outputs;
  Cut cut = Cut::never;
  /// There is one for each label; or none, if those of the input hold for the outputs too.
  std::vector<Annotations> annotations;
  /// This holds a math::RoundingStats, where the step rounded its own result.
  std::optional<Slot> rounding_stats;
  /// A step that has a preview or a record makes those in its host stage, from the values of these slots.
  Named<Slot> observed;
  HostStage host_stage;
  /// For each label, this has the matrix from the input's pixel centres to the output's. It is empty if no
  /// matrix leads there.
  std::vector<Homography> maps;
  /// That matrix is not known yet, and will be the one in the step's record.
  bool is_mapped_by_record = false;
};

/// An operation with its options, and any constants that it loaded for the run. One instance serves all
/// threads.
class Step {
 public:
  virtual ~Step() = default;

  virtual StepTraits traits() const = 0;

  /// Holds all of the step's shape rules. It fails the input if none of the arrays in `input` suits the step,
  /// and else returns the outline of the first output, or nothing if that could be any array. It is called
  /// with exact lengths for each sample, and with ranges before any file is read.
  virtual std::optional<Outline> shape(Outline input, const StepInput& given) const = 0;

  /// Checks one input's shape, and appends the actions for it. Throws InputError.
  StepPlan plan(Program& program, const StepInput& input) const;

  /// Returns the step that this one becomes when an optional operand is given. Throws UsageError.
  virtual std::unique_ptr<const Step> with_operand(std::string_view /*name*/) const { return nullptr; }

  /// Throws InputError for an operand that suits no input.
  virtual void check_operand(std::string_view /*name*/, const Layout& /*operand*/) const {}

  /// The least size at which a picture of size `full` may be decoded, if the user allowed less than all.
  virtual std::optional<Size> draft_size(Size /*full*/) const { return std::nullopt; }

  /// The part of an array that the step reads, if it is sure of that, so that no more is taken from the file.
  virtual std::optional<RowRange> rows_needed(const Layout& /*whole*/) const { return std::nullopt; }

  /// The same for an upright picture of the size `full`, so that a decoder may skip the rest.
  virtual std::optional<Box> box_needed(Size /*full*/, const StepInput& /*given*/) const {
    return std::nullopt;
  }

 private:
  /// Appends the actions for an input that has passed `shape`, which returned `result`. Throws InputError.
  virtual StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const = 0;
};

}  // namespace warpline
