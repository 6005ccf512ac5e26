#include "core/text.h"
#include "ops/dct/dct_step.h"
#include "ops/definition.h"

namespace warpline {
namespace {

std::vector<Basis> read_bases(const FieldText& given) {
  std::vector<Basis> bases;
  for (const std::string_view word : split(given.text, ',')) {
    if (word != "cos" && word != "sin") given.expected("cos, sin, or one for each axis, as in cos,sin");
    bases.push_back(word == "cos" ? Basis::cos : Basis::sin);
  }
  return bases;
}

std::string bases_text(const std::vector<Basis>& bases) {
  std::string text;
  for (const Basis basis : bases)
    text.append(text.empty() ? "" : ",").append(basis == Basis::cos ? "cos" : "sin");
  return text;
}

StepOptions read_idct(const Arguments& arguments, const BatchOptions& /*batch*/) {
  return read_options(
      arguments, DctOptions{.inverse = true,
                            .given = {arguments.has("type"), arguments.has("norm"), arguments.has("basis")}});
}

}  // namespace

template <>
void declare_fields(FieldTable& table, DctOptions::Given& options) {
  table.derived("type_is_given", options.type);
  table.derived("norm_is_given", options.norm);
  table.derived("basis_is_given", options.bases);
}

template <>
void declare_fields(FieldTable& table, DctOptions& options) {
  const auto note = [&](const std::string& forward, const std::string& inverse) {
    return options.inverse ? inverse : forward;
  };
  const std::string unless_told = "unless the transform file gives another";
  table.group("Transform");
  table.derived("inverse", options.inverse);
  table
      .choice("type", options.type, {{"1", 1}, {"2", 2}, {"3", 3}, {"4", 4}},
              "The type of the transform, as SciPy numbers them")
      .default_note(note("", unless_told));
  table
      .choice("norm", options.norm,
              {{"ortho", Norm::ortho}, {"backward", Norm::backward}, {"forward", Norm::forward}},
              "How the result is scaled, as in SciPy")
      .default_note(note("as in cv2.dct", unless_told));
  table
      .add("basis", FieldType::list, "cos|sin[,...]", {&options.bases}, bases_text(options.bases),
           "Use a cosine or a sine transform; give one for all axes, or one for each",
           [&](const FieldText& given) { options.bases = read_bases(given); })
      .default_note(note("", unless_told));
  table.axes("axes", options.axes, "A[,B...]", "The axes to transform")
      .default_note(note("", "the transform file's, or else ") + "a picture's height and width");
  table
      .choice("precision", options.precision, {{"f32", Precision::f32}, {"f64", Precision::f64}},
              "The type of float to compute in and to write")
      .default_note("f64 for f64 input, else f32");
  table.integer("block", options.block, "N", {1, INT32_MAX}, "Transform each N x N tile on its own")
      .default_note(note("", "as the transform file says"));
  table
      .size("keep", options.keep_width, options.keep_height,
            "Set all but the lowest WxH coefficients to zero; with `block`, do so in each tile")
      .offered_if(!options.inverse);
  table
      .flag("preview", options.preview,
            "Also write NAME.preview.png, which shows the coefficients on a log scale")
      .offered_if(!options.inverse)
      .not_in_fingerprint();
  table.include(options.given);
}

template <>
std::unique_ptr<const Step> make_step_for(const DctOptions& options, std::uint64_t /*max_pixels*/) {
  return std::make_unique<DctStep>(options);
}

template <>
std::vector<StepCommand> commands_for<DctOptions>() {
  StepCommand forward = plain_command<DctOptions>(
      "dct", "Compute cosine and sine transforms of any size, like scipy.fft.dctn",
      {"photos/ `output` coef/ `keep` 256x256 `preview`", "signal.npy `output` spectrum.npy `type` 4"});
  forward.format_note = "npy";
  return {std::move(forward),
          {.name = "idct",
           .summary = "Turn the coefficients of dct back into pictures or floats",
           .examples = {"coef/ `output` back/", "spectrum.npy `output` signal.npy `type` 4"},
           .fields = offered_fields(DctOptions{.inverse = true}),
           .format_note = "png",
           .read = read_idct}};
}

}  // namespace warpline
