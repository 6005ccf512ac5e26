#include <memory>

#include "app/batch_flags.h"
#include "app/operation.h"
#include "app/option_values.h"

namespace warpline::app {
namespace {

using Text = const std::string&;

template <typename Options>
Operation add_operation(CLI::App& tensor, Text name, Text help, Text example,
                        void (*add_flags)(CLI::App&, Options&)) {
  CLI::App* command = tensor.add_subcommand(name, help);
  command->footer(fmt::format("Example:\n  warpline tensor {} {}", name, example));
  command->option_defaults()->group("Operation");
  const auto options = std::make_shared<Options>();
  add_flags(*command, *options);
  return {command, [options](const BatchOptions& /*batch*/) { return *options; }};
}

CLI::Option* add_axis(CLI::App& command, int& axis, Text help) {
  return add_value(
      command, "--axis", "A", [&](Text text) { axis = static_cast<int>(parse_count("--axis", text, -8, 7)); },
      help);
}

void add_slice_flags(CLI::App& command, SliceOptions& options) {
  constexpr std::int64_t kFarthest = std::int64_t{1} << 56;
  add_axis(command, options.axis, "The axis to cut")->required();
  add_value(
      command, "--start", "S",
      [&](Text text) { options.start = parse_count("--start", text, -kFarthest, kFarthest); },
      "The first index; a negative one counts from the end")
      ->required();
  add_value(
      command, "--length", "L",
      [&](Text text) { options.length = parse_count("--length", text, 0, kFarthest); }, "How many to take")
      ->required();
}

void add_transpose_flags(CLI::App& command, TransposeOptions& options) {
  add_value(
      command, "--axes", "A,B...", [&](Text text) { options.axes = parse_axes(text); },
      "The input's axis for each of the output's")
      ->required();
}

void add_argmax_flags(CLI::App& command, ArgmaxOptions& options) {
  add_axis(command, options.axis, "The axis to search")->required();
  command.add_flag("--values", options.values, "Also write the maxima, as NAME.max.npy");
}

void add_multiply_flags(CLI::App& command, MultiplyOptions& options) {
  add_with(command, options.with, "The factors")->required();
}

void add_pick_flags(CLI::App& command, PickOptions& options) {
  add_with(command, options.with, "The indices")->required();
  add_axis(command, options.axis, "The axis to pick along (0)");
}

void add_boxes_flags(CLI::App& command, BoxesOptions& options) {
  const auto add_sides = [&](Text name, std::int64_t& width, std::int64_t& height, Text help) {
    const auto take = [name, &width, &height](Text text) {
      const Size size = parse_sides(name, text);
      width = size.width;
      height = size.height;
    };
    add_value(command, name, "WxH", take, help)->required();
  };
  add_with(command, options.with, "The anchors, (K, 4) as centre x, centre y, width and height")->required();
  add_sides("--net-size", options.net_width, options.net_height, "The size that the network saw");
  add_sides("--image-size", options.image_width, options.image_height, "The size of the image");
  add_value(
      command, "--shift", "X,Y", [&](Text text) { options.shift = parse_point("--shift", text); },
      "Added to the centres, in the image's pixels (0,0)");
}

}  // namespace

std::vector<Operation> add_tensor(CLI::App& parent) {
  CLI::App& tensor = *parent.add_subcommand(
      "tensor", "Slice, transpose, argmax, multiply and pick as NumPy does, and decode boxes");
  tensor.footer("Example:\n  warpline tensor transpose batch.npy -o nchw.npy --axes 0,3,1,2");
  tensor.require_subcommand(0, 1);
  return {
      add_operation(tensor, "slice", "A range along one axis",
                    "out.npy -o deltas.npy --axis -1 --start 0 --length 4", add_slice_flags),
      add_operation(tensor, "transpose", "Reorder the axes, as numpy.transpose",
                    "batch.npy -o nchw.npy --axes 0,3,1,2", add_transpose_flags),
      add_operation(tensor, "argmax", "The index of the maximum, as numpy.argmax",
                    "scores.npy -o classes.npy --axis -1 --values", add_argmax_flags),
      add_operation(tensor, "multiply", "Multiply with broadcasting; integers become floats",
                    "frames/ -o weighted/ --with window.npy", add_multiply_flags),
      add_operation(tensor, "pick", "Elements by their indices, as numpy.take",
                    "boxes.npy -o best.npy --with indices.npy", add_pick_flags),
      add_operation(tensor, "boxes", "A detector's deltas to the corners of boxes, as SqueezeDet",
                    "deltas.npy -o boxes.npy --with anchors.npy --net-size 1248x384 --image-size 1242x375",
                    add_boxes_flags),
  };
}

}  // namespace warpline::app
