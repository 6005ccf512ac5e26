#include "data/resume/fingerprint.h"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

#include "ops/steps.h"
#include "planning/batch_fields.h"
#include "planning/format_options.h"

namespace warpline {
namespace {

/// Raise it with every change that gives other outputs from the same inputs and options, a changed default
/// included, so that a resumed run does such work again.
constexpr int kResultsVersion = 2;

std::string text_for_label(const OptionField& field, std::size_t label) {
  if (field.fingerprint.empty()) return "";
  return field.fingerprint.at(field.fingerprint.size() > 1 ? label : 0);
}

/// Names each field that differs from its default, so that a new option leaves older records valid.
std::string changed_fields(const OptionFields& fields, const OptionFields& defaults, Format format,
                           std::size_t label) {
  std::string changed;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const OptionField& field = fields[i];
    const std::string text = text_for_label(field, label);
    if (text != text_for_label(defaults[i], 0) && bears_on(field, {&format, 1}))
      changed += fmt::format("{}({})", field.name, text);
  }
  return changed;
}

/// A step is known by its place in StepOptions, which therefore grows only at its end.
std::string step_fingerprint(const StepOptions& step, Format format, std::size_t label) {
  const StepOptions defaults =
      std::visit([]<typename Options>(const Options&) -> StepOptions { return Options(); }, step);
  return fmt::format("step({},{})", step.index(),
                     changed_fields(fields_of_step(step), fields_of_step(defaults), format, label));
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
  return fmt::format(
      "results({},){}store({}){}", kResultsVersion, chain,
      FingerprintText::of(format, encoding.prefers_group_4, input_chooses),
      changed_fields(effective_fields(options, format, encoding), fields_of(BatchOptions()), format, 0));
}

}  // namespace warpline
