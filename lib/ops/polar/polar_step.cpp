#include "ops/polar/polar_step.h"

#include "core/error.h"
#include "ops/convert/convert.h"
#include "ops/polar/field_preview.h"
#include "ops/polar/gradient_action.h"
#include "ops/preview/preview.h"

namespace warpline {
namespace {

void check_options(const PolarOptions& options) {
  const bool is_spectrum = options.mode == PolarMode::spectrum;
  if (options.planar && options.only) refuse("`planar` writes both parts and `only` writes one; drop either");
  if (options.inverse && options.only)
    refuse("`only` picks the magnitude or the angle; with `inverse` use `planar`");
  if (options.unit && (!options.inverse || is_spectrum)) refuse("`unit` belongs to `mode` values `inverse`");
  if (options.mode == PolarMode::gradient && options.inverse)
    refuse("a gradient has no inverse; `mode` values `inverse` gives its x and y");
  if (is_spectrum && options.inverse && (options.planar || options.preview))
    refuse("`mode` spectrum `inverse` writes one picture, so it has no use for {}",
           options.planar ? spell_option("planar") : spell_option("preview"));
}

}  // namespace

PolarStep::PolarStep(PolarOptions options) : options_(std::move(options)) {
  check_options(options_);
  if (!options_.mode && options_.inverse) options_.mode = PolarMode::values;
}

std::unique_ptr<const Step> PolarStep::with_operand(std::string_view /*name*/) const {
  if (options_.unit) refuse("`unit` takes angles alone, so it has no use for `with`");
  if (options_.mode == PolarMode::gradient || (options_.mode == PolarMode::spectrum && !options_.inverse))
    refuse("`with` belongs to `mode` values, or gives the angles for `inverse`");
  auto step = std::make_unique<PolarStep>(options_);
  step->options_.mode = options_.mode.value_or(PolarMode::values);
  step->has_second_ = true;
  return step;
}

PolarMode PolarStep::mode_for(bool is_image) const {
  return options_.mode.value_or(is_image ? PolarMode::gradient : PolarMode::values);
}

Packing PolarStep::given_packing() const {
  return options_.unit ? Packing::second_alone : has_second_ ? Packing::planar : Packing::interleaved;
}

Packing PolarStep::result_packing() const {
  if (options_.only)
    return options_.only == PolarPart::magnitude ? Packing::first_alone : Packing::second_alone;
  return options_.planar ? Packing::planar : Packing::interleaved;
}

StepTraits PolarStep::traits() const {
  const bool inverse = options_.inverse;
  const bool is_values = options_.mode == PolarMode::values;
  StepTraits traits{
      .name = "polar",
      .input = {.needs = gives_picture()  ? "the spectrum of a picture"
                         : !options_.mode ? "an image, or pairs along the last axis"
                         : !is_values     ? "a picture"
                         : given_packing() == Packing::interleaved
                             ? "pairs along the last axis"
                             : message("an array of the shape of `with`"),
                .kind = is_values || !options_.mode || inverse ? InputKind::array : InputKind::picture,
                .is_numeric_result = inverse,
                .needs_all_samples = options_.mode == PolarMode::spectrum,
                .treats_channels_alone =
                    options_.mode == PolarMode::spectrum && !has_second_ && !options_.preview},
      .operands = {{.name = "with",
                    .meaning = inverse ? "the angles" : "the values of y",
                    .is_optional = true}},
      .transform = {.role = inverse ? TransformRole::inverse : TransformRole::forward,
                    .has_unusual_options = writes_degrees(),
                    .offers_preview = true},
      .device = {.gains_from_gpu = !is_values}};
  const char* first = inverse ? "x" : "magnitude";
  const char* second = inverse ? "y" : "angle";
  if (options_.planar) {
    traits.outputs = {{first, OutputRole::floats, first}, {second, OutputRole::floats, second}};
  } else if (!gives_picture()) {
    traits.outputs = {{!options_.only                          ? "pairs"
                       : options_.only == PolarPart::magnitude ? first
                                                               : second,
                       OutputRole::floats}};
  }
  if (options_.preview) traits.outputs.push_back({"field", OutputRole::preview});
  return traits;
}

void PolarStep::narrow_to_values(Outline& input, const Operand* second) const {
  const Packing from = given_packing();
  if (is_complex(input.type)) {
    if (options_.inverse || from != Packing::interleaved)
      fail(ErrorCode::mismatch,
           "a complex array is x and y already; plain 'warpline polar' gives its magnitude and angle");
  } else if (from == Packing::interleaved) {
    if (!input.narrow_last_axis(2)) {
      fail(ErrorCode::mismatch, "the shape {} does not end in an axis of 2; {}", to_string(input),
           input.is_image && options_.inverse ? message("to wrap a picture back, add `mode` unwrap")
           : gives_picture()                  ? message("name the angles with `with`")
           : options_.inverse
               ? message("name the angles with `with`, or add `unit` if these are angles")
               : message("name y with `with`, or use `mode` gradient or spectrum on a picture"));
    }
    input.shape.pop_back();
  }
  if (second == nullptr) return;
  if (!input.narrow_to(second->layout.shape))
    fail(ErrorCode::mismatch, "the shape {} is not that of `with`, {}", to_string(input),
         to_string(second->layout.shape));
  if (second->layout.type == ElementType::f64) input.type = ElementType::f64;
}

std::optional<Outline> PolarStep::shape(Outline input, const StepInput& given) const {
  const PolarMode mode = mode_for(input.is_image);
  if (mode == PolarMode::values || options_.inverse) {
    narrow_to_values(input, given.operand("with"));
  } else {
    input.require_picture();
    if (mode == PolarMode::spectrum && options_.preview) require_few_channels_for_preview(input);
    if (mode == PolarMode::gradient) input.shape.resize(input.height_axis() + 2);
  }
  Outline result{precision_for(input.type), std::move(input.shape)};
  if (!gives_picture()) {
    if (result_packing() == Packing::interleaved) result.shape.push_back(Lengths::exactly(2));
    return result;
  }
  if (!result.narrow_to_picture()) {
    if (!has_second_) result.shape.push_back(Lengths::exactly(2));
    fail(ErrorCode::mismatch,
         "the shape {} is not a picture's spectrum: expected (H, W, 2), (H, W, C, 2) or (N, H, W, C, 2){}",
         to_string(result),
         given.annotations.transforms.empty()
             ? ""
             : "; if a mask has changed it, note that a gray picture's spectrum takes one of (H, W, 2)");
  }
  result.require_picture();
  return result;
}

void PolarStep::check_operand(std::string_view /*name*/, const Layout& operand) const {
  if (is_complex(operand.type)) fail(ErrorCode::mismatch, "it is complex, and must be real");
}

StepPlan PolarStep::add_actions(Program& program, const StepInput& input, const Outline& result) const {
  Layout points = result.layout();
  if (options_.preview) previewed_points(points, preview_style());
  if (!gives_picture() && result_packing() == Packing::interleaved) points.shape.pop_back();
  StepPlan planned =
      options_.inverse ? plan_inverse(program, input, points) : plan_forward(program, input, points);
  if (!options_.preview) return planned;
  planned.observed.set("first", planned.outputs.front());
  if (options_.planar) planned.observed.set("second", planned.outputs.back());
  planned.host_stage = [style = preview_style()](const Named<Payload>& observed) {
    std::vector<Payload> parts = {observed.at("first")};
    if (const Payload* second = observed.find("second")) parts.push_back(*second);
    return HostOutputs{.preview = field_preview(parts, style)};
  };
  return planned;
}

StepPlan PolarStep::plan_forward(Program& program, const StepInput& input, const Layout& points) const {
  const Layout layout = program.layout(input.slot);
  const PolarMode mode = mode_for(layout.is_image);
  StepPlan planned;
  if (mode == PolarMode::values) {
    planned = plan_values(program, input, options_.angles, points);
  } else {
    planned.outputs = mode == PolarMode::gradient
                          ? plan_gradient(program, input.slot, points, result_packing(), options_.angles,
                                          options_.background)
                          : plan_spectrum(program, input.slot, points);
    if (is_batch(layout)) planned.cut = Cut::input;
  }
  const White white = mode == PolarMode::spectrum ? white_of(layout, input.annotations) : White::unknown;
  planned.annotations.emplace_back(input.annotations)
      .transforms.push_back(
          {.kind = TransformNote::Kind::polar, .white = white, .in_degrees = writes_degrees()});
  return planned;
}

StepPlan PolarStep::plan_values(Program& program, const StepInput& input, AngleFormat angles,
                                const Layout& points) const {
  std::optional<Slot> second;
  if (const Operand* operand = input.operand("with"))
    second = plan_cast(program, program.add_operand(*operand), points.type);
  const Slot first =
      is_complex(program.layout(input.slot).type) ? input.slot : plan_cast(program, input.slot, points.type);
  return {plan_field(program, {points, given_packing(), result_packing(), options_.inverse, angles}, first,
                     second),
          points.shape.empty() ? Cut::never
          : second             ? Cut::input_and_operands
                               : Cut::input};
}

std::vector<Slot> PolarStep::plan_spectrum(Program& program, Slot slot, const Layout& points) const {
  if (program.layout(slot).type != ElementType::u8) slot = plan_cast(program, slot, points.type);
  slot = program.add(hartley_action(points, transforms_), slot, {points});
  const SpectrumAction::Recipe recipe{points, false, result_packing(), options_.angles};
  return program.add_all(std::make_shared<SpectrumAction>(recipe), slot, packed_layouts(points, recipe.to));
}

StepPlan PolarStep::plan_inverse(Program& program, const StepInput& input, const Layout& points) const {
  Annotations annotations = input.annotations;
  const TransformNote forward = annotations.undo(TransformNote::Kind::polar);
  StepPlan planned = plan_values(
      program, input, {options_.angles.in_degrees || forward.in_degrees, options_.angles.is_signed}, points);
  annotations.white = forward.white;
  planned.annotations = {annotations};
  if (!gives_picture()) return planned;
  const auto hartley = hartley_action(points, transforms_);
  const Slot folded = program.add(std::make_shared<SpectrumAction>(SpectrumAction::Recipe{points, true}),
                                  planned.outputs.front(), {points});
  planned.outputs = {program.add(hartley, folded, {points})};
  if (!is_batch(points)) planned.cut = Cut::never;
  return planned;
}

FieldPreviewStyle PolarStep::preview_style() const {
  return {result_packing(), options_.mode == PolarMode::spectrum, options_.inverse, options_.angles};
}

}  // namespace warpline
