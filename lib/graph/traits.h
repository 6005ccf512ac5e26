#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpline/batch.h"

// What the engine must know of a step before any file is read.

namespace warpline {

enum class InputKind {
  /// An image, or an array that is held to a picture's limits if it has a picture's shape.
  picture,
  /// An array of any shape and size.
  array,
  /// A table of numbers, which may be read from text.
  table,
};

/// The input that a step takes from the sample, or from the step before it.
struct InputPort {
  /// The inputs that suit the step, in words that read well after "it needs".
  std::string needs = "a picture";
  InputKind kind = InputKind::picture;
  /// It is the numeric result of an earlier run, so a walk takes only the files that can hold one.
  bool is_numeric_result = false;
  /// The step has a `draft_size`.
  bool may_be_drafted = false;
  /// Each result depends on whole lines of the input, so there is none where a sample has no data.
  bool needs_all_samples = false;
  /// The step does the same to each channel. It then gets a picture of more than four as a batch of gray
  /// ones.
  bool treats_channels_alone = false;
};

/// A further input of a step. The step does not know whether it comes from a file or from memory.
struct OperandPort {
  /// This is also the name of the option that gives it in a batch.
  std::string_view name;
  /// What it holds, such as "the anchors".
  std::string_view meaning;
  InputKind kind = InputKind::array;
  /// See `Step::with_operand`.
  bool is_optional = false;
};

/// What an output holds, which decides the formats that may store it.
enum class OutputRole {
  /// Any format may round a picture.
  picture,
  /// The input's own elements, of whatever type, which must not be rounded.
  elements,
  floats,
  indices,
  /// A picture that is drawn on the host to show the other outputs, and is stored as NAME.preview.png.
  preview,
  /// Text that is made on the host, and is stored as NAME.json.
  record,
  /// Figures that go into the input's report, and into no file.
  audit,
};

struct OutputPort {
  std::string_view name;
  OutputRole role = OutputRole::picture;
  /// In a file's name, this goes before the extension.
  std::string tag;
};

/// A step's part in a transform and its inverse; see TransformNote.
enum class TransformRole {
  none,
  forward,
  inverse,
  /// The result is still a transform, if the input was one.
  filter,
};

struct TransformTraits {
  TransformRole role = TransformRole::none;
  /// The options of this forward transform already call for NAME.transform.json, whatever the input is.
  bool has_unusual_options = false;
  /// An option could ask for a preview of the transform's numbers.
  bool offers_preview = false;
  /// The step is `dct` or `idct`, and no mode of `polar`.
  bool is_dct = false;
};

/// What the choice of a device depends on.
struct DeviceTraits {
  bool is_same_on_any_device = false;
  /// This is false if the CPU takes no longer over the step than over feeding a GPU.
  bool gains_from_gpu = true;
  /// The work for one input that the size of its file does not tell of.
  double core_seconds_per_input = 0;
};

struct StepTraits {
  /// The name as it is typed, such as "tensor slice".
  std::string name;
  InputPort input;
  std::vector<OperandPort> operands;
  /// The arrays come first, then the preview and then the record, where the step has those.
  std::vector<OutputPort> outputs = {{"picture"}};
  /// Each of the arrays is given once for each label. A label is what `{size}` stands for in a file's name.
  std::vector<std::string> labels = {""};
  TransformTraits transform;
  DeviceTraits device;
  /// The length of the result depends on the data, so nothing can be planned after it.
  bool has_variable_length = false;
  /// Each sample must bring `Draws` as its parameters.
  bool is_random = false;
  /// An input's result depends on the other inputs, so the step must be alone in one whole run on files.
  bool spans_inputs = false;
  /// All the inputs together give one result.
  bool combines = false;

  /// The outputs that a program computes, which are all but those that are made on the host.
  std::span<const OutputPort> arrays() const {
    return {outputs.begin(), std::ranges::find_if(outputs, [](const OutputPort& output) {
              return output.role >= OutputRole::preview;
            })};
  }
  bool has(OutputRole wanted) const { return std::ranges::count(outputs, wanted, &OutputPort::role) > 0; }
  /// The role of the first array, or `record` if the step gives no array.
  OutputRole role() const { return arrays().empty() ? OutputRole::record : outputs.front().role; }
  /// The format of the arrays where none is asked for. It is unset if that is the input's format.
  std::optional<Format> default_format() const {
    if (role() != OutputRole::picture) return Format::npy;
    return input.is_numeric_result ? std::optional(Format::png) : std::nullopt;
  }
};

}  // namespace warpline
