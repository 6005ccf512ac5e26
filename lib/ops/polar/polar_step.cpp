#include "ops/polar/polar_step.h"

#include "core/error.h"
#include "ops/convert/convert.h"
#include "ops/polar/field_preview.h"
#include "ops/polar/gradient_action.h"

namespace warpline {
namespace {

void check_options(const PolarOptions& options) {
  const bool is_spectrum = options.mode == PolarMode::spectrum;
  const bool has_with = !options.with.empty();
  if (options.planar && options.only) refuse("`planar` writes both parts and `only` writes one; drop either");
  if (options.inverse && options.only)
    refuse("`only` picks the magnitude or the angle; with `inverse` use `planar`");
  if (options.unit && (!options.inverse || is_spectrum)) refuse("`unit` belongs to `mode` values `inverse`");
  if (options.unit && has_with) refuse("`unit` takes angles alone, so it has no use for `with`");
  if (options.mode == PolarMode::gradient && options.inverse)
    refuse("a gradient has no inverse; `mode` values `inverse` gives its x and y");
  if (has_with && (options.mode == PolarMode::gradient || (is_spectrum && !options.inverse)))
    refuse("`with` belongs to `mode` values, or gives the angles for `inverse`");
  if (is_spectrum && options.inverse && (options.planar || options.preview))
    refuse("`mode` spectrum `inverse` writes one picture, so it has no use for {}",
           options.planar ? spell_option("planar") : spell_option("preview"));
}

}  // namespace

PolarStep::PolarStep(PolarOptions options) : options_(std::move(options)) {
  check_options(options_);
  if (!options_.mode && (options_.inverse || !options_.with.empty())) options_.mode = PolarMode::values;
}

Packing PolarStep::given_packing() const {
  return options_.unit           ? Packing::second_alone
         : options_.with.empty() ? Packing::interleaved
                                 : Packing::planar;
}

Packing PolarStep::result_packing() const {
  if (options_.only)
    return options_.only == PolarPart::magnitude ? Packing::first_alone : Packing::second_alone;
  return options_.planar ? Packing::planar : Packing::interleaved;
}

StepTraits PolarStep::traits() const {
  const bool is_values = options_.mode == PolarMode::values;
  StepTraits traits{.name = "polar",
                    .needs = gives_picture()  ? "the spectrum of a picture"
                             : !options_.mode ? "an image, or pairs along the last axis"
                             : !is_values     ? "a picture"
                             : given_packing() == Packing::interleaved
                                 ? "pairs along the last axis"
                                 : message("an array of the shape of `with`"),
                    .with = options_.with,
                    .default_format = gives_picture() ? Format::png : Format::npy,
                    .yield = gives_picture() ? Yield::pictures : Yield::floats,
                    .reads_numbers = options_.inverse,
                    .reads_any_array = is_values || !options_.mode || options_.inverse,
                    .gains_from_gpu = !is_values,
                    .offers_preview = true,
                    .has_preview = options_.preview,
                    .transform = options_.inverse ? TransformRole::inverse : TransformRole::forward,
                    .has_unusual_options = writes_degrees(),
                    .needs_all_samples = options_.mode == PolarMode::spectrum};
  if (options_.planar)
    traits.tags = options_.inverse ? std::vector<std::string>{"x", "y"}
                                   : std::vector<std::string>{"magnitude", "angle"};
  return traits;
}

bool PolarStep::narrow_to_points(Outline& input, PolarMode mode, const Layout* operand) const {
  if (mode != PolarMode::values && !options_.inverse) {
    if (!input.narrow_to_picture()) return false;
    if (mode == PolarMode::gradient) input.shape.resize(input.height_axis() + 2);
    return true;
  }
  if (std::exchange(input.is_complex, false))
    return given_packing() == Packing::interleaved && !options_.inverse;
  if (given_packing() == Packing::interleaved) {
    if (!input.narrow_last_axis(2)) return false;
    input.shape.pop_back();
  }
  if (operand != nullptr && !input.narrow_to(operand->shape)) return false;
  return mode == PolarMode::values || input.narrow_to_picture();
}

Outlines PolarStep::outline(Outline input, const Layout* operand) const {
  Outlines results;
  for (const PolarMode mode :
       options_.mode ? std::vector{*options_.mode} : std::vector{PolarMode::values, PolarMode::gradient}) {
    Outline points = input;
    if (!narrow_to_points(points, mode, operand)) continue;
    if (!gives_picture() && result_packing() == Packing::interleaved)
      points.shape.push_back(Lengths::exactly(2));
    results.insert(points);
  }
  return results;
}

void PolarStep::check_operand(const Layout& operand) const {
  if (is_complex(operand.type)) fail(ErrorCode::mismatch, "it is complex, and must be real");
}

StepPlan PolarStep::plan(Program& program, const StepInput& input) const {
  if (options_.inverse) return plan_inverse(program, input);
  const Layout layout = program.layout(input.slot);
  const PolarMode mode = options_.mode.value_or(layout.is_image ? PolarMode::gradient : PolarMode::values);
  StepPlan planned;
  if (mode == PolarMode::values) {
    Layout points;
    planned = plan_values(program, input, options_.angles, points);
  } else {
    planned.outputs = mode == PolarMode::gradient ? plan_gradient(program, input.slot, result_packing(),
                                                                  options_.angles, options_.background)
                                                  : plan_spectrum(program, input.slot);
    if (is_batch(layout)) planned.cut = Cut::input;
  }
  if (options_.preview) previewed_points(program.layout(planned.outputs.front()), preview_style());
  const White white = mode == PolarMode::spectrum ? white_of(layout, input.annotations) : White::unknown;
  planned.annotations.emplace_back(input.annotations)
      .transforms.push_back(
          {.kind = TransformNote::Kind::polar, .white = white, .in_degrees = writes_degrees()});
  return planned;
}

StepPlan PolarStep::plan_values(Program& program, const StepInput& input, AngleFormat angles,
                                Layout& points) const {
  const Layout layout = program.layout(input.slot);
  const Packing from = given_packing();
  points = {precision_for(layout.type), layout.shape};
  if (is_complex(layout.type)) {
    if (options_.inverse || from != Packing::interleaved)
      fail(ErrorCode::mismatch,
           "a complex array is x and y already; plain 'warpline polar' gives its magnitude and angle");
  } else if (from == Packing::interleaved) {
    if (points.shape.empty() || points.shape.back() != 2) {
      fail(ErrorCode::mismatch, "the shape {} does not end in an axis of 2; {}", to_string(layout.shape),
           layout.is_image && options_.inverse ? message("to wrap a picture back, add `mode` unwrap")
           : gives_picture()                   ? message("name the angles with `with`")
           : options_.inverse
               ? message("name the angles with `with`, or add `unit` if these are angles")
               : message("name y with `with`, or use `mode` gradient or spectrum on a picture"));
    }
    points.shape.pop_back();
  }
  std::optional<Slot> second;
  if (input.operand) {
    const Layout& other = input.operand->layout;
    if (other.shape != layout.shape)
      fail(ErrorCode::mismatch, "the shape {} is not that of `with`, {}", to_string(layout.shape),
           to_string(other.shape));
    if (other.type == ElementType::f64) points.type = other.type;
    second = plan_cast(program, program.add_operand(*input.operand), points.type);
  }
  const Slot first = is_complex(layout.type) ? input.slot : plan_cast(program, input.slot, points.type);
  return {plan_field(program, {points, from, result_packing(), options_.inverse, angles}, first, second),
          points.shape.empty() ? Cut::never
          : second             ? Cut::input_and_operand
                               : Cut::input};
}

std::vector<Slot> PolarStep::plan_spectrum(Program& program, Slot slot) const {
  const Layout layout = program.layout(slot);
  const Layout points{precision_for(layout.type), layout.shape};
  if (layout.type != ElementType::u8) slot = plan_cast(program, slot, points.type);
  slot = program.add(std::make_shared<SpectrumAction>(points, false, ffts_), slot,
                     packed_layouts(points, Packing::interleaved));
  return plan_field(program, {points, Packing::interleaved, result_packing(), false, options_.angles}, slot);
}

StepPlan PolarStep::plan_inverse(Program& program, const StepInput& input) const {
  Annotations annotations = input.annotations;
  const TransformNote forward = annotations.undo(TransformNote::Kind::polar);
  Layout points;
  StepPlan planned = plan_values(
      program, input, {options_.angles.in_degrees || forward.in_degrees, options_.angles.is_signed}, points);
  if (options_.preview) previewed_points(program.layout(planned.outputs.front()), preview_style());
  annotations.white = forward.white;
  planned.annotations = {annotations};
  if (!gives_picture()) return planned;
  if (!is_picture(points)) {
    fail(ErrorCode::mismatch,
         "the shape {} is not a picture's spectrum: expected (H, W, 2), (H, W, C, 2) or (N, H, W, C, 2)",
         to_string(program.layout(input.slot).shape));
  }
  planned.outputs = {
      program.add(std::make_shared<SpectrumAction>(points, true, ffts_), planned.outputs.front(), {points})};
  if (!is_batch(points)) planned.cut = Cut::never;
  return planned;
}

FieldPreviewStyle PolarStep::preview_style() const {
  return {result_packing(), options_.mode == PolarMode::spectrum, options_.inverse, options_.angles};
}

Payload PolarStep::preview(std::span<const Payload> outputs) const {
  return field_preview(outputs, preview_style());
}

}  // namespace warpline
