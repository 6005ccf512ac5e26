#include "ops/definition.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

constexpr const char* kTensorGroup = "Operation";
constexpr IntegerLimits kAxisLimits = {-kMostTensorAxes, kMostTensorAxes - 1};

template <typename Options>
StepCommand tensor_command(std::string name, std::string summary, std::string example) {
  StepCommand command = plain_command<Options>(std::move(name), std::move(summary), {std::move(example)});
  command.family = {"tensor", "Rearrange and search arrays as NumPy does, and finish a detector's output",
                    "transpose batch.npy `output` nchw.npy `axes` 0,3,1,2"};
  command.format_note = "npy";
  return command;
}

}  // namespace

template <>
void declare_fields(FieldTable& table, SliceOptions& options) {
  constexpr std::int64_t kFarthest = std::int64_t{1} << 56;
  table.group(kTensorGroup);
  table.integer("axis", options.axis, "A", kAxisLimits, "The axis to cut").required();
  table
      .integer("start", options.start, "S", {-kFarthest, kFarthest},
               "The first index to take; a negative one counts from the end")
      .required();
  table.integer("length", options.length, "L", {0, kFarthest}, "The number of elements to take").required();
}

template <>
std::unique_ptr<const Step> make_step_for(const SliceOptions& options, std::uint64_t /*max_pixels*/) {
  return make_tensor_step(options);
}

template <>
std::vector<StepCommand> commands_for<SliceOptions>() {
  return {tensor_command<SliceOptions>("slice", "Take a range of elements along one axis",
                                       "out.npy `output` deltas.npy `axis` -1 `start` 0 `length` 4")};
}

template <>
void declare_fields(FieldTable& table, TransposeOptions& options) {
  table.group(kTensorGroup);
  table
      .axes("axes", options.axes, "A,B...", "The input's axes, in the order that the output should have them")
      .required();
}

template <>
std::unique_ptr<const Step> make_step_for(const TransposeOptions& options, std::uint64_t /*max_pixels*/) {
  return make_tensor_step(options);
}

template <>
std::vector<StepCommand> commands_for<TransposeOptions>() {
  return {tensor_command<TransposeOptions>("transpose", "Reorder the axes, like numpy.transpose",
                                           "batch.npy `output` nchw.npy `axes` 0,3,1,2")};
}

template <>
void declare_fields(FieldTable& table, ArgmaxOptions& options) {
  table.group(kTensorGroup);
  table.integer("axis", options.axis, "A", kAxisLimits, "The axis to search").required();
  table.flag("values", options.values, "Also write the maxima, as NAME.max.npy");
}

template <>
std::unique_ptr<const Step> make_step_for(const ArgmaxOptions& options, std::uint64_t /*max_pixels*/) {
  return make_tensor_step(options);
}

template <>
std::vector<StepCommand> commands_for<ArgmaxOptions>() {
  return {tensor_command<ArgmaxOptions>("argmax",
                                        "Find the index of the maximum along an axis, like numpy.argmax",
                                        "scores.npy `output` classes.npy `axis` -1 `values`")};
}

template <>
void declare_fields(FieldTable& table, MultiplyOptions& options) {
  table.group(kTensorGroup);
  table.with(options.with, "The array to multiply by").required();
}

template <>
std::unique_ptr<const Step> make_step_for(const MultiplyOptions& options, std::uint64_t /*max_pixels*/) {
  return make_tensor_step(options);
}

template <>
std::vector<StepCommand> commands_for<MultiplyOptions>() {
  return {tensor_command<MultiplyOptions>(
      "multiply", "Multiply by a second array, with broadcasting; integers become floats",
      "frames/ `output` weighted/ `with` window.npy")};
}

template <>
void declare_fields(FieldTable& table, PickOptions& options) {
  table.group(kTensorGroup);
  table.with(options.with, "The indices of the elements to take").required();
  table.integer("axis", options.axis, "A", kAxisLimits, "The axis to pick along");
}

template <>
std::unique_ptr<const Step> make_step_for(const PickOptions& options, std::uint64_t /*max_pixels*/) {
  return make_tensor_step(options);
}

template <>
std::vector<StepCommand> commands_for<PickOptions>() {
  return {tensor_command<PickOptions>("pick", "Take elements by their indices, like numpy.take",
                                      "boxes.npy `output` best.npy `with` indices.npy")};
}

template <>
void declare_fields(FieldTable& table, BoxesOptions& options) {
  table.group(kTensorGroup);
  table.with(options.with, "The anchors, as K rows of centre x, centre y, width and height").required();
  table.size("net_size", options.net_width, options.net_height, "The size of the network's input").required();
  table
      .size("image_size", options.image_width, options.image_height,
            "The size of the image that the boxes are for")
      .required();
  table.point("shift", options.shift, "Move every box by this many of the image's pixels");
}

template <>
std::unique_ptr<const Step> make_step_for(const BoxesOptions& options, std::uint64_t /*max_pixels*/) {
  return make_tensor_step(options);
}

template <>
std::vector<StepCommand> commands_for<BoxesOptions>() {
  return {tensor_command<BoxesOptions>(
      "boxes", "Turn a detector's deltas into the corners of boxes, as SqueezeDet does",
      "deltas.npy `output` boxes.npy `with` anchors.npy `net_size` 1248x384 `image_size` 1242x375")};
}

template <>
void declare_fields(FieldTable& table, SoftmaxOptions& options) {
  table.group(kTensorGroup);
  table.integer("axis", options.axis, "A", kAxisLimits, "The axis along which the probabilities add up to 1")
      .required();
}

template <>
std::unique_ptr<const Step> make_step_for(const SoftmaxOptions& options, std::uint64_t /*max_pixels*/) {
  return make_tensor_step(options);
}

template <>
std::vector<StepCommand> commands_for<SoftmaxOptions>() {
  return {tensor_command<SoftmaxOptions>("softmax",
                                         "Turn logits into probabilities, like scipy.special.softmax",
                                         "scores.npy `output` probabilities.npy `axis` -1")};
}

template <>
void declare_fields(FieldTable& table, SigmoidOptions& /*options*/) {
  table.group(kTensorGroup);
}

template <>
std::unique_ptr<const Step> make_step_for(const SigmoidOptions& options, std::uint64_t /*max_pixels*/) {
  return make_tensor_step(options);
}

template <>
std::vector<StepCommand> commands_for<SigmoidOptions>() {
  return {tensor_command<SigmoidOptions>("sigmoid", "Apply the logistic function, like scipy.special.expit",
                                         "scores.npy `output` probabilities.npy")};
}

template <>
void declare_fields(FieldTable& table, TopkOptions& options) {
  table.group(kTensorGroup);
  table.integer("k", options.k, "K", {1, std::int64_t{1} << 56}, "The number of largest values to find")
      .required();
  table.integer("axis", options.axis, "A", kAxisLimits, "The axis to search").required();
  table.flag("values", options.values, "Also write the values themselves, as NAME.max.npy");
}

template <>
std::unique_ptr<const Step> make_step_for(const TopkOptions& options, std::uint64_t /*max_pixels*/) {
  return make_tensor_step(options);
}

template <>
std::vector<StepCommand> commands_for<TopkOptions>() {
  return {tensor_command<TopkOptions>("topk",
                                      "Find the indices of the K largest values, from the largest down",
                                      "scores.npy `output` best.npy `k` 2 `axis` -1 `values`")};
}

template <>
void declare_fields(FieldTable& table, NmsOptions& options) {
  table.group(kTensorGroup);
  table.with(options.with, "The boxes' scores, of the shape (K,), or (K, C) for C classes").required();
  table
      .real("iou", options.iou, "T",
            "Drop a box whose intersection over union with a better one of its class exceeds this")
      .required();
  table.real("min_score", options.min_score, "S", "First drop the boxes whose score is below this");
}

template <>
std::unique_ptr<const Step> make_step_for(const NmsOptions& options, std::uint64_t /*max_pixels*/) {
  return make_tensor_step(options);
}

template <>
std::vector<StepCommand> commands_for<NmsOptions>() {
  return {tensor_command<NmsOptions>("nms",
                                     "Drop boxes that overlap better ones, like torchvision.ops.batched_nms",
                                     "corners.npy `output` found.npy `with` class-scores.npy `iou` 0.4")};
}

}  // namespace warpline
