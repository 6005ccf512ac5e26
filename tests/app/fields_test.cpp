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
TEST_CASE("the fingerprints of version 1 records stay") {
  const std::string white = "color(255,255,255,255,none()true,)";
  const std::string warp = "warp(2,true,0," + white + ")";
  const std::string fit = "fit(0,3,100000,0.999,0,0,false,[])";
  const std::vector<std::pair<StepOptions, std::string>> cases = {
      {ResizeOptions{.targets = {{64, 48}}}, "resize(target(64,48,0,)[]0,0,true,true,false," + white + ")"},
      {DctOptions(), "dct(false,2,0,[0,][]none()0,0,0,false,false,false,)"},
      {PolarOptions(), "polar(none()false,false,false,false,false,none()true," + white + ")"},
      {UnwrapOptions(), "unwrap(false,none()none()0,0,false," + warp + ")"},
      {SliceOptions{1, 2, 3}, "slice(1,2,3,)"},
      {TransposeOptions{{1, 0}}, "transpose([1,0,])"},
      {ArgmaxOptions{-1, true}, "argmax(-1,true,)"},
      {MultiplyOptions{"w.npy"}, "multiply()"},
      {PickOptions{"i.npy", 1}, "pick(1,)"},
      {BoxesOptions{"a.npy", 1, 2, 3, 4, {5, 6.5}}, "boxes(1,2,3,4,point(5,6.5,))"},
      {FitOptions(), fit},
      {PerspectiveOptions(), "perspective(none()false,none()none()0,0,false," + warp + ")"},
      {AlignOptions(), "align(" + fit + "0,0," + warp + "true,)"}};
  for (const auto& [step, text] : cases) {
    CHECK(fingerprint({}, {&step, 1}, Format::jpg, 0, false) ==
          fmt::format("results(2,)load(0,{}true,0,false,)[{}]{}", white, text,
                      "store(0,none()90,0,false,false,false,0,false,false,)dpi(none())"));
  }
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
