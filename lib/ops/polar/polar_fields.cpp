#include "ops/definition.h"
#include "ops/polar/polar_step.h"
#include "ops/polar/unwrap_step.h"
#include "ops/warp/warp_fields.h"

namespace warpline {
namespace {

constexpr const char* kPolarGroup = "Polar";
constexpr const char* kNumbersGroup = "Values, gradient and spectrum";
constexpr const char* kUnwrapGroup = "Unwrap";
constexpr const char* kPolarInverseHelp = "Convert from polar form back to x and y, or back to the picture";

}  // namespace

template <>
void declare_fields(FieldTable& table, AngleFormat& options) {
  table.flag("degrees", options.in_degrees, "Write or read angles in degrees instead of radians");
  table.flag("signed", options.is_signed, "Write angles in the range (-pi, pi] instead of [0, 2 pi)");
}

template <>
void declare_fields(FieldTable& table, PolarOptions& options) {
  table.group(kPolarGroup);
  // Unwrapping is an operation of its own, so that choice sets no mode here.
  table
      .choice("mode", options.mode,
              {{"values", PolarMode::values},
               {"gradient", PolarMode::gradient},
               {"spectrum", PolarMode::spectrum},
               {"unwrap", std::nullopt}},
              "What to convert: pairs of x and y, a picture's gradient, its spectrum, or a disc in it")
      .default_note("values for arrays, gradient for images");
  table.flag("inverse", options.inverse, kPolarInverseHelp);

  table.group(kNumbersGroup);
  table.include(options.angles);
  table.with(options.with, "The y values, or with `inverse` the angles")
      .in_fingerprint_as({FingerprintText::of(options.with.empty())});
  table.flag("unit", options.unit, "With `inverse`, take the input to be angles whose magnitudes are all 1");
  table.flag("planar", options.planar,
             "Write NAME.magnitude.npy and NAME.angle.npy, or with `inverse` NAME.x.npy and NAME.y.npy");
  table.choice("only", options.only, {{"magnitude", PolarPart::magnitude}, {"angle", PolarPart::angle}},
               "Write only the magnitudes or only the angles");
  table.flag("preview", options.preview, "Also write NAME.preview.png, a picture of the result")
      .not_in_fingerprint();
  table.derived("background", options.background);
}

template <>
void declare_fields(FieldTable& table, UnwrapOptions& options) {
  table.group(kPolarGroup);
  table.flag("inverse", options.inverse, kPolarInverseHelp);

  table.group(kUnwrapGroup);
  table.point("center", options.center, "The centre of the disc")
      .default_note("the middle of the picture; with `inverse`, the transform file comes first");
  table.real("radius", options.radius, "R", "The radius of the disc")
      .default_note("half the shorter side; with `inverse`, the transform file comes first");
  table.size("size", options.width, options.height, "The size of the output")
      .default_note("R by pi R for the radius R; with `inverse`, 2R by 2R");
  table.flag("log", options.log, "Space the radii logarithmically");
  table.include(options.warp);
}

template <>
std::unique_ptr<const Step> make_step_for(const PolarOptions& options, std::uint64_t /*max_pixels*/) {
  return std::make_unique<PolarStep>(options);
}

template <>
std::unique_ptr<const Step> make_step_for(const UnwrapOptions& options, std::uint64_t max_pixels) {
  return std::make_unique<UnwrapStep>(options, max_pixels);
}

namespace {

StepOptions choose_polar(const Arguments& arguments, const BatchOptions& batch) {
  auto numbers = read_options(arguments, PolarOptions{.background = batch.background});
  auto unwrapping = read_options(arguments, UnwrapOptions{.warp = {.background = fill_color(batch)}});
  if (arguments.has("mode") && !numbers.mode) {
    arguments.refuse_group(kNumbersGroup, "has no use in `mode` unwrap");
    return unwrapping;
  }
  arguments.refuse_group(kUnwrapGroup, "needs `mode` unwrap");
  return numbers;
}

}  // namespace

template <>
std::vector<StepCommand> commands_for<PolarOptions>() {
  OptionFields fields = offered_fields<PolarOptions>();
  const OptionFields unwrapping = fields_without(offered_fields<UnwrapOptions>(), fields);
  fields.insert(fields.end(), unwrapping.begin(), unwrapping.end());
  return {{.name = "polar",
           .summary = "Find the magnitudes and angles of fields, gradients and spectra, or unwrap discs",
           .examples = {"photos/ `output` edges/ `preview`",
                        "x.npy `with` y.npy `output` flow.npy `planar` `degrees`",
                        "photos/ `output` spectra/ `mode` spectrum `preview`",
                        "iris.png `output` strip.png `mode` unwrap `center` 320,240 `radius` 200"},
           .fields = std::move(fields),
           .format_note = "npy, but png for the inverse of a spectrum, and as in resize for `mode` unwrap",
           .read = choose_polar}};
}

/// The command `polar` chooses this operation.
template <>
std::vector<StepCommand> commands_for<UnwrapOptions>() {
  return {};
}

}  // namespace warpline
