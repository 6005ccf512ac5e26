#include <algorithm>
#include <stdexcept>

#include "core/field_table.h"
#include "data/resume/fingerprint.h"
#include "ops/steps.h"
#include "planning/batch_fields.h"
#include "tests/support/catch.h"

namespace warpline {
namespace {

struct BlurOptions {
  int radius = 3;
  bool wraps = true;
};

struct HalfDeclaredOptions {
  bool declared = false;
  bool forgotten = false;
};

}  // namespace

template <>
void declare_fields(FieldTable& table, BlurOptions& options) {
  table.integer("radius", options.radius, "R", {1, 9}, "Unless `no_wrap`, in {pixels}");
  table.flag("no_wrap", options.wraps, "Stop at the edge", false);
}

template <>
void declare_fields(FieldTable& table, HalfDeclaredOptions& options) {
  table.flag("declared", options.declared, "It has a row");
}

TEST_CASE("a row gives an option's help, default and limits, and sets its member") {
  const OptionFields fields = offered_fields<BlurOptions>();
  CHECK(help_of(fields.at(0)) == "Unless --no-wrap, in {pixels} (3)");
  CHECK(help_of(fields.at(1)) == "Stop at the edge");

  Arguments arguments;
  arguments.add(fields.at(1));
  CHECK(read_options<BlurOptions>(arguments).radius == 3);
  CHECK_FALSE(read_options<BlurOptions>(arguments).wraps);
  arguments.add(fields.at(0), "9");
  CHECK(read_options<BlurOptions>(arguments).radius == 9);
  arguments.add(fields.at(0), "10");
  CHECK_THROWS_AS(read_options<BlurOptions>(arguments), UsageError);
}

TEST_CASE("a member without a row is found out") {
  CHECK_THROWS_AS(fields_of(HalfDeclaredOptions()), std::logic_error);
}

TEST_CASE("no command has two options of one name") {
  for (const StepCommand& command : step_commands()) {
    OptionFields fields = offered_fields<BatchOptions>();
    fields.insert(fields.end(), command.fields.begin(), command.fields.end());
    for (const OptionField& field : fields)
      CHECK(std::ranges::count(fields, field.name, &OptionField::name) == 1);
  }
}

// Stored records hold digests of these texts. A new option must leave them as they are.
TEST_CASE("the fingerprints of stored records stay") {
  const std::vector<std::pair<StepOptions, std::string>> cases = {
      {ResizeOptions{.targets = {{64, 48}}}, "step(0,size(target(64,48,0,)[]))"},
      {DctOptions(), "step(1,)"},
      {PolarOptions(), "step(2,)"},
      {UnwrapOptions(), "step(3,)"},
      {SliceOptions{1, 2, 3}, "step(4,axis(1,)start(2,)length(3,))"},
      {TransposeOptions{{1, 0}}, "step(5,axes([1,0,]))"},
      {ArgmaxOptions{2, true}, "step(6,axis(2,)values(true,))"},
      {MultiplyOptions{"w.npy"}, "step(7,)"},
      {PickOptions{"i.npy", 1}, "step(8,axis(1,))"},
      {BoxesOptions{"a.npy", 1, 2, 3, 4, {5, 6.5}},
       "step(9,net_size(1,2,)image_size(3,4,)shift(point(5,6.5,)))"},
      {FitOptions(), "step(10,)"},
      {PerspectiveOptions(), "step(11,)"},
      {AlignOptions(), "step(12,)"},
      {CombineOptions(), "step(22,)"}};
  for (const auto& [step, text] : cases) {
    CHECK(fingerprint({}, {&step, 1}, Format::jpg, 0, false) ==
          "results(2,)" + text + "store(0,false,false,)quality(90,)subsampling(0,)");
  }
}

TEST_CASE("a fingerprint tells apart the fields of a step, and the steps of a chain") {
  const auto check_names = [](const OptionFields& fields) {
    for (const OptionField& field : fields) {
      CAPTURE(field.name);
      CHECK(std::ranges::count(fields, field.name, &OptionField::name) == 1);
    }
  };
  check_names(fields_of(BatchOptions()));
  [&]<typename... Options>(const std::variant<Options...>& /*any*/) {
    // `combine` cannot be resumed. It has a `method` of its own, and its fit has another.
    (check_names(std::is_same_v<Options, CombineOptions> ? OptionFields() : fields_of_step(Options())), ...);
  }(StepOptions());

  const auto text = [](const std::vector<StepOptions>& steps) {
    return fingerprint({}, steps, Format::npy, 0, false);
  };
  CHECK(text({DctOptions{.type = 3}, DctOptions()}) != text({DctOptions(), DctOptions{.type = 3}}));
}

TEST_CASE("an option counts in a fingerprint only where it can change that output") {
  const std::vector<StepOptions> steps = {ResizeOptions{.targets = {{64, 48}}}};
  const auto text = [&](const BatchOptions& options, Format format) {
    return fingerprint(options, steps, format, 0, false);
  };
  const std::string plain = text({}, Format::png);
  CHECK(text({.exclude = {"*.gif"}}, Format::png) == plain);
  CHECK(text({.format = Format::png, .more_formats = {Format::jpg}, .quality = 50}, Format::png) == plain);
  CHECK(text({.quality = 90}, Format::jpg) == text({}, Format::jpg));
  CHECK(text({.quality = 50}, Format::jpg) != text({}, Format::jpg));
  CHECK(text({.frames = Frames::first}, Format::png) == plain + "frames(1,)");
}

}  // namespace warpline
