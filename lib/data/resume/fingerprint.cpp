#include "data/resume/fingerprint.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <variant>

#include "ops/steps.h"
#include "planning/batch_fields.h"
#include "planning/format_options.h"

namespace warpline {
namespace {

/// Raise it with every change that gives other outputs from the same inputs and options, a changed default
/// included, so that a resumed run does such work again.
constexpr int kResultsVersion = 2;

// These layouts belong to the format of version 1 records, and give some fields a fixed place. Nothing is
// ever added to them. Every other field, of any operation, is appended by name where it is not at its
// default, so that a new option leaves older records valid.

constexpr std::string_view kLoadingLayout = "load({channels}{background}{no_orient}{color}{metadata})";
constexpr std::string_view kEncodingLayout =
    "{depth}{quality}{subsampling}{optimize}{progressive}{lossless}{compression}";
constexpr std::string_view kResolutionLayout = "dpi({dpi})";
constexpr std::string_view kArrayLayout = "array({dtype}{mean}{std}{layout})";
/// They are in the order of StepOptions, which grows only at its end.
constexpr std::array kStepLayouts = {
    "resize({size}{fit}{filter}{no_enlarge}{no_antialias}{linear}{background})",
    "dct({inverse}{type}{norm}{basis}{axes}{precision}{block}{keep}{type_is_given}{norm_is_given}{basis_is_"
    "given})",
    "polar({mode}{inverse}{degrees}{signed}{unit}{planar}{only}{with}{background})",
    "unwrap({inverse}{center}{radius}{size}{log}warp({filter}{no_antialias}{border}{background}))",
    "slice({axis}{start}{length})",
    "transpose({axes})",
    "argmax({axis}{values})",
    "multiply()",
    "pick({axis})",
    "boxes({net_size}{image_size}{shift})",
    "fit({method}{threshold}{iterations}{confidence}{seed}{precision}{mask}{columns})",
    "perspective({matrix}{inverse}{corners}{aspect}{size}warp({filter}{no_antialias}{border}{background}))",
    ("align(fit({method}{threshold}{iterations}{confidence}{seed}{precision}{mask}{columns}){size}"
     "warp({filter}{no_antialias}{border}{background}){no_warp})")};

std::string text_for_label(const OptionField& field, std::size_t label) {
  if (field.fingerprint.empty()) return "";
  return field.fingerprint.at(field.fingerprint.size() > 1 ? label : 0);
}

/// Puts each field that `layout` names in its place, and appends the others that differ from `defaults`.
std::string lay_out(const std::string& layout, const OptionFields& fields, const OptionFields& defaults,
                    Format format, std::size_t label) {
  fmt::dynamic_format_arg_store<fmt::format_context> placed;
  std::string appended;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const OptionField& field = fields[i];
    const std::string text = text_for_label(field, label);
    if (layout.find("{" + field.name + "}") != std::string::npos) {
      placed.push_back(fmt::arg(field.name.c_str(), text));
    } else if (text != text_for_label(defaults[i], 0) && bears_on(field, {&format, 1})) {
      appended += fmt::format("{}({})", field.name, text);
    }
  }
  return fmt::vformat(layout, placed) + appended;
}

std::string step_fingerprint(const StepOptions& step, Format format, std::size_t label) {
  const StepOptions defaults =
      std::visit([]<typename Options>(const Options&) -> StepOptions { return Options(); }, step);
  return lay_out(step.index() < kStepLayouts.size() ? kStepLayouts.at(step.index())
                                                    : fmt::format("step({})", step.index()),
                 fields_of_step(step), fields_of_step(defaults), format, label);
}

/// Describes the options with the storing ones as they take effect, so that calls which mean the same look
/// the same, as one that names the default quality and one that does not.
OptionFields effective_fields(const BatchOptions& options, Format format, const EncodeOptions& encoding) {
  OptionFields fields = fields_of(options);
  const auto set = [&](std::string_view name, const auto& value) {
    std::ranges::find(fields, name, &OptionField::name)->fingerprint = {FingerprintText::of(value)};
  };
  set("depth", depth_asked(options, format));
  set("quality", encoding.quality);
  set("subsampling", encoding.subsampling);
  set("optimize", encoding.optimize);
  set("progressive", encoding.progressive);
  set("lossless", encoding.lossless);
  set("compression", encoding.compression);
  set("dtype", float_type(options.array));
  return fields;
}

}  // namespace

std::string fingerprint(const BatchOptions& options, std::span<const StepOptions> steps, Format format,
                        std::size_t label, bool input_chooses) {
  std::string chain;
  for (const StepOptions& step : steps) chain += step_fingerprint(step, format, label);
  const EncodeOptions encoding =
      encode_options(options, format, {input_chooses, input_chooses, input_chooses});
  const std::string layout =
      fmt::format("results({},){}[{{steps}}]store({}{}{}){}", kResultsVersion, kLoadingLayout,
                  FingerprintText::of(format), kEncodingLayout,
                  FingerprintText::of(encoding.prefers_group_4, input_chooses),
                  format == Format::npy                              ? kArrayLayout
                  : format == Format::webp || format == Format::avif ? ""
                                                                     : kResolutionLayout);
  OptionFields fields = effective_fields(options, format, encoding);
  OptionFields defaults = fields_of(BatchOptions());
  fields.push_back({.name = "steps", .fingerprint = {chain}});
  defaults.emplace_back();
  return lay_out(layout, fields, defaults, format, 0);
}

}  // namespace warpline
