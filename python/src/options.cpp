#include "python/src/options.h"

#include <array>

#include "codecs/formats.h"
#include "engine/read_step.h"
#include "planning/batch_fields.h"

namespace warpline::python {
namespace {

const OptionFields& batch_fields() {
  static const OptionFields kFields = offered_fields<BatchOptions>();
  return kFields;
}

Arguments arguments_from(const Texts& texts, const OptionFields& own = {}) {
  Arguments arguments;
  for (const auto& [name, text] : texts) {
    for (const OptionFields* fields : {&own, &batch_fields()}) {
      const auto field = std::ranges::find(*fields, name, &OptionField::name);
      if (field != fields->end()) arguments.add(*field, text_from(text));
    }
  }
  return arguments;
}

nb::list describe_fields(const OptionFields& fields) {
  constexpr std::array kTypeNames = {"flag",  "choice", "integer", "real",  "list", "size",
                                     "ratio", "point",  "points",  "color", "path", "text"};
  nb::list described;
  for (const OptionField& field : fields) {
    described.append(nb::make_tuple(field.name, kTypeNames.at(static_cast<std::size_t>(field.type)),
                                    help_of(field), field.group, field.choices, field.is_required,
                                    field.is_repeatable, field.needs, field.excludes));
  }
  return described;
}

nb::list describe_commands() {
  nb::list described;
  for (const StepCommand& command : step_commands()) {
    described.append(nb::make_tuple(command.name, command.family.name, command.summary,
                                    describe_fields(command.fields), command.stands_alone(),
                                    command.is_random));
  }
  return described;
}

}  // namespace

BatchOptions batch_options_from(const Texts& texts) {
  return read_options<BatchOptions>(arguments_from(texts));
}

std::vector<StepOptions> steps_from(const std::vector<BoundStep>& steps) {
  std::vector<StepOptions> options(steps.size());
  std::ranges::transform(steps, options.begin(), &BoundStep::options);
  return options;
}

void bind_options(nb::module_& module) {
  module.def("commands", describe_commands);
  module.def("batch_fields", [] { return describe_fields(batch_fields()); });
  module.def("is_input_extension",
             [](const nb::bytes& extension) { return is_input_extension(text_from(extension)); });
  module.def("is_data_extension",
             [](const nb::bytes& extension) { return is_data_extension(text_from(extension)); });
  nb::class_<BoundStep>(module, "Step")
      .def("__init__", [](BoundStep* self, std::size_t number, const Texts& texts) {
        const StepCommand& command = step_commands().at(number);
        StepOptions step =
            read_step(command, arguments_from(texts, command.fields), batch_options_from(texts));
        // This refuses wrong options where they are given, and not where a pipeline is first used.
        make_step(step, UINT64_MAX);
        new (self) BoundStep{std::move(step)};
      });
}

}  // namespace warpline::python
