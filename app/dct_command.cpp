#include <memory>

#include "app/batch_flags.h"
#include "app/operation.h"
#include "app/option_values.h"

namespace warpline::app {
namespace {

using Text = const std::string&;

std::vector<Basis> parse_bases(Text text) {
  std::vector<Basis> bases;
  for (const std::string_view word : split(text, ',')) {
    if (word != "cos" && word != "sin")
      refuse("--basis {}: expected cos, sin, or one for each axis, as in cos,sin", text);
    bases.push_back(word == "cos" ? Basis::cos : Basis::sin);
  }
  return bases;
}

void parse_keep(Text text, DctOptions& options) {
  const Size kept = parse_sides("--keep", text);
  options.keep_width = kept.width;
  options.keep_height = kept.height;
}

void add_transform_flags(CLI::App& command, DctOptions& options) {
  command.option_defaults()->group("Transform");
  add_choice<int>(command, "--type", options.type, {{"1", 1}, {"2", 2}, {"3", 3}, {"4", 4}},
                  "SciPy's type (2)");
  add_choice<Norm>(command, "--norm", options.norm,
                   {{"ortho", Norm::ortho}, {"backward", Norm::backward}, {"forward", Norm::forward}},
                   "SciPy's norm (ortho, as cv2.dct)");
  add_value(
      command, "--basis", "cos|sin[,...]", [&](Text text) { options.bases = parse_bases(text); },
      "For all axes, or for each (cos)");
  add_value(
      command, "--axes", "A[,B...]", [&](Text text) { options.axes = parse_axes(text); },
      "The axes to transform (a picture's H and W)");
  add_choice<Precision>(command, "--precision", options.precision,
                        {{"f32", Precision::f32}, {"f64", Precision::f64}},
                        "Of the work and the result (f64 for f64 input, else f32)");
  add_value(
      command, "--block", "N", [&](Text text) { options.block = parse_count("--block", text, 1, INT32_MAX); },
      "Transform each N x N tile on its own");
  if (options.inverse) return;
  add_value(
      command, "--keep", "WxH", [&](Text text) { parse_keep(text, options); },
      "Zero all but the lowest coefficients, of each tile");
  command.add_flag("--preview", options.preview, "Also write NAME.preview.png, the log magnitude");
}

Operation add_transform(CLI::App* command, bool inverse) {
  const auto options = std::make_shared<DctOptions>();
  options->inverse = inverse;
  add_transform_flags(*command, *options);
  return {command, [command, options](const BatchOptions& /*batch*/) {
            const auto is_given = [&](const char* flag) {
              return options->inverse && command->count(flag) > 0;
            };
            options->given = {is_given("--type"), is_given("--norm"), is_given("--basis")};
            return *options;
          }};
}

}  // namespace

Operation add_dct(CLI::App& parent) {
  CLI::App* command =
      parent.add_subcommand("dct", "Cosine and sine transforms of any size, as scipy.fft.dctn");
  command->footer(
      "Examples:\n  warpline dct photos/ -o coef/ --keep 256x256 --preview\n  warpline dct signal.npy -o "
      "spectrum.npy --type 4");
  return add_transform(command, false);
}

Operation add_idct(CLI::App& parent) {
  CLI::App* command = parent.add_subcommand("idct", "The inverse of dct, to pictures or floats");
  command->footer(
      "Examples:\n  warpline idct coef/ -o back/\n  warpline idct spectrum.npy -o signal.npy --type 4");
  return add_transform(command, true);
}

}  // namespace warpline::app
