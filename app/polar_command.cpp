#include <memory>

#include "app/operation.h"
#include "app/option_values.h"
#include "app/warp_flags.h"

namespace warpline::app {
namespace {

using Text = const std::string&;

constexpr const char* kNumbersGroup = "Values, gradient and spectrum";
constexpr const char* kUnwrapGroup = "Unwrap";

struct PolarFlags {
  /// `unwrap` is a step of its own.
  struct Mode {
    std::optional<PolarMode> numbers;
    bool unwraps = false;
  };

  Mode mode;
  PolarOptions polar;
  UnwrapOptions unwrap;
};

void add_number_flags(CLI::App& command, PolarOptions& options) {
  command.option_defaults()->group(kNumbersGroup);
  command.add_flag("--degrees", options.angles.in_degrees, "Angles in degrees");
  command.add_flag("--signed", options.angles.is_signed, "Angles in (-pi, pi], not [0, 2 pi)");
  add_with(command, options.with, "y, or with --inverse the angles");
  command.add_flag("--unit", options.unit, "With --inverse: the input is angles alone");
  command.add_flag("--planar", options.planar,
                   "Write NAME.magnitude.npy and NAME.angle.npy, or NAME.x.npy and NAME.y.npy");
  add_choice<PolarPart>(command, "--only", options.only,
                        {{"magnitude", PolarPart::magnitude}, {"angle", PolarPart::angle}},
                        "Write just that one");
  command.add_flag("--preview", options.preview, "Also write NAME.preview.png");
}

void add_unwrap_flags(CLI::App& command, UnwrapOptions& options) {
  command.option_defaults()->group(kUnwrapGroup);
  add_value(
      command, "--center", "X,Y", [&](Text text) { options.center = parse_point("--center", text); },
      "Of the disc (the middle)");
  add_value(
      command, "--radius", "R", [&](Text text) { options.radius = parse_real("--radius", text); },
      "Of the disc (half the shorter side)");
  const auto take_size = [&](Text text) {
    const Size size = parse_sides("--size", text);
    options.width = size.width;
    options.height = size.height;
  };
  add_value(command, "--size", "WxH", take_size, "Of the output (R by pi R; with --inverse 2R by 2R)");
  command.add_flag("--log", options.log, "A logarithmic radius");
  add_warp_flags(command, options.warp);
}

StepOptions read_step(const CLI::App& command, PolarFlags flags, const BatchOptions& batch) {
  if (flags.mode.unwraps) {
    refuse_group(command, kNumbersGroup, "has no use in --mode unwrap");
    flags.unwrap.inverse = flags.polar.inverse;
    flags.unwrap.warp.background = fill_color(batch);
    return flags.unwrap;
  }
  refuse_group(command, kUnwrapGroup, "needs --mode unwrap");
  flags.polar.mode = flags.mode.numbers;
  flags.polar.background = batch.background;
  return flags.polar;
}

}  // namespace

Operation add_polar(CLI::App& parent) {
  CLI::App* command = parent.add_subcommand(
      "polar", "Magnitudes and angles of fields, gradients and spectra; unwrapped discs");
  command->footer(
      "Examples:\n"
      "  warpline polar photos/ -o edges/ --preview\n"
      "  warpline polar x.npy --with y.npy -o flow.npy --planar --degrees\n"
      "  warpline polar photos/ -o spectra/ --mode spectrum --preview\n"
      "  warpline polar iris.png -o strip.png --mode unwrap --center 320,240 --radius 200");
  const auto flags = std::make_shared<PolarFlags>();
  command->option_defaults()->group("Polar");
  add_choice<PolarFlags::Mode>(*command, "--mode", flags->mode,
                               {{"values", {PolarMode::values}},
                                {"gradient", {PolarMode::gradient}},
                                {"spectrum", {PolarMode::spectrum}},
                                {"unwrap", {.unwraps = true}}},
                               "What to compute (values for arrays, gradient for images)");
  command->add_flag("--inverse", flags->polar.inverse, "Go back to x and y, or to the picture");
  add_number_flags(*command, flags->polar);
  add_unwrap_flags(*command, flags->unwrap);
  return {command,
          [command, flags](const BatchOptions& batch) { return read_step(*command, *flags, batch); }};
}

}  // namespace warpline::app
