#include "ops/align/align_step.h"

#include "core/error.h"
#include "ops/align/aligned_warp.h"
#include "ops/align/match_preview.h"
#include "ops/convert/convert.h"
#include "ops/homography/fit_report.h"

namespace warpline {
namespace {

HostOutputs outputs_of(const HomographyFit& fit, std::optional<std::span<const double>> points) {
  HostOutputs outputs{json_of(fit, points.has_value(), points) + "\n"};
  if (!fit.matrix) outputs.failure = failure_of(fit);
  return outputs;
}

HostOutputs alignment_outputs(const Named<Payload>& observed, bool with_mask, PreparedReference reference) {
  const HomographyFit fit = read_alignment(observed);
  const Payload* matches = observed.find("matches");
  const std::span<const double> rows = matches != nullptr
                                           ? std::span(matches->data.as<const double>(), 4 * fit.matches)
                                           : std::span<const double>();
  std::vector<double> points(rows.begin(), rows.end());
  for (std::size_t i = 0; i < points.size(); i += 4) {
    points[i + 2] += static_cast<double>(reference.region.left);
    points[i + 3] += static_cast<double>(reference.region.top);
  }
  HostOutputs outputs =
      outputs_of(fit, with_mask ? std::optional<std::span<const double>>(points) : std::nullopt);
  if (const Payload* gray = observed.find("gray")) {
    outputs.preview =
        draw_matches(plane_of(gray->data.data(), pictures_of(gray->layout).size()),
                     reference.picture_in(observed.at("reference").data.data()), rows, fit.inlier_mask);
  }
  return outputs;
}

}  // namespace

AlignStep::AlignStep(AlignOptions options, std::uint64_t max_pixels)
    : options_(std::move(options)),
      max_pixels_(max_pixels),
      settings_{fit_settings(options_.fit), options_.fit.model, options_.match, options_.sequence},
      size_(checked_size(options_.width, options_.height)) {
  constexpr std::int64_t kLeastRegionSide = 16;
  if (const auto& region = options_.region;
      region && (std::min((*region)[2], (*region)[3]) < kLeastRegionSide || std::ranges::min(*region) < 0 ||
                 std::ranges::max(*region) > kMaxSide))
    refuse("`region` must lie within the reference, and be at least {0}x{0}", kLeastRegionSide);
  settings_.fit.stands_alone = false;
  check_warp_options(options_.warp);
  if (!options_.fit.columns.empty())
    refuse("`columns` is for tables, and has no use with {}",
           spell_option(options_.sequence ? "sequence" : "reference"));
  if (options_.sequence && !options_.reference.empty()) refuse("`sequence` contradicts `reference`");
  if (options_.sequence && (options_.preview || options_.fit.mask))
    refuse("`preview` and `mask` show the matches of one pair, so they have no use with `sequence`");
}

StepTraits AlignStep::traits() const {
  StepTraits traits{.name = "homography",
                    .operands = {{"reference", "the picture to align to", InputKind::picture}},
                    .labels = {size_label(options_.width, options_.height)},
                    .device = {.core_seconds_per_input = kCoreSecondsToAlign},
                    .spans_inputs = options_.sequence};
  if (options_.sequence) traits.operands.clear();
  if (!options_.warps) traits.outputs.clear();
  if (options_.preview) traits.outputs.push_back({"matches", OutputRole::preview});
  traits.outputs.push_back({"fit", OutputRole::record});
  return traits;
}

std::optional<Outline> AlignStep::shape(Outline input, const StepInput& /*given*/) const {
  return warped_shape(std::move(input), size_, options_.warp);
}

void AlignStep::check_operand(std::string_view /*name*/, const Layout& operand) const {
  Program trial(operand);
  plan_gray(trial, Program::kInput, options_.warp.background);
  form_of(operand);
}

PreparedReference AlignStep::form_of(const Layout& reference) const {
  const Size size = pictures_of(reference).size();
  if (!options_.region) return {{.size = size}};
  const auto [left, top, width, height] = *options_.region;
  if (left + width > size.width || top + height > size.height)
    fail(ErrorCode::mismatch, "`region` leaves the reference, which is {}x{}", size.width, size.height);
  return {{left, top, {width, height}}};
}

Operand AlignStep::prepared(const Operand& reference, int threads) const {
  const PreparedReference form = form_of(reference.layout);
  return {
      form.layout(), [this, reference, form, threads](Allocator& memory) -> Operand::Value {
        const Operand::Value given = reference.read(memory);
        const auto make = [&] {
          return form.make({reference.layout, given.data}, options_.warp.background, options_.match, threads);
        };
        if (!given.shared_as) return {make(), nullptr};
        const std::lock_guard lock(mutex_);
        if (!shared_reference_) shared_reference_ = std::make_shared<Buffer>(make());
        return {*shared_reference_, shared_reference_};
      }};
}

Size AlignStep::canvas_for(Size reference) const {
  const Size size = size_.value_or(reference);
  check_pixel_limit(size, max_pixels_, "the output");
  return size;
}

StepPlan AlignStep::plan_known(Program& program, const StepInput& input, const AlignedPicture& known) const {
  const HomographyFit fit = fit_of(known.result);
  StepPlan planned{
      .host_stage = [fit](const Named<Payload>& /*observed*/) { return outputs_of(fit, std::nullopt); }};
  if (!options_.warps) return planned;
  Annotations& annotations = planned.annotations.emplace_back(input.annotations);
  annotations.resolution = known.reference_resolution;
  // What is not reliable is never stored, but the plan must still have a result.
  const Matrix matrix = fit.matrix ? known.result.fit.matrix : translation(0, 0);
  planned.outputs = {plan_warp(program, input.slot, annotations, math::PerspectiveMap{matrix.inverse()},
                               canvas_for(known.reference), options_.warp)};
  if (fit.matrix) planned.maps = {*fit.matrix};
  return planned;
}

StepPlan AlignStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  if (const auto* known = input.parameters<AlignedPicture>()) return plan_known(program, input, *known);
  const Operand& given = *input.operand("reference");
  const PreparedReference form = form_of(given.layout);
  const Palette* palette = input.annotations.palette.get();
  const Slot gray =
      plan_gray(program, palette != nullptr ? plan_palette_gray(program, input.slot, *palette) : input.slot,
                options_.warp.background);
  const Slot reference = program.add_operand(prepared(given, program.threads()));
  StepPlan planned;
  const std::vector<Slot> found = program.add_all(
      std::make_shared<AlignAction>(settings_, pictures_of(program.layout(gray)).size(), form), gray,
      AlignAction::outputs(), reference);
  if (options_.warps) {
    const Size size = canvas_for(pictures_of(given.layout).size());
    Annotations& annotations = planned.annotations.emplace_back(input.annotations);
    annotations.resolution = given.resolution;
    const auto add_warp = [&](Slot source, const math::Sampling& sampling) {
      return program.add(std::make_shared<AlignedWarpAction>(sampling, size), source,
                         {with_size(program.layout(source), size)}, found[0]);
    };
    planned.outputs.push_back(
        plan_sampling(program, input.slot, annotations, options_.warp, false, add_warp));
  }
  planned.is_mapped_by_record = true;
  planned.observed.set("alignment", found[0]);
  if (options_.preview || options_.fit.mask) {
    planned.observed.set("matches", found[1]);
    planned.observed.set("mask", found[2]);
  }
  if (options_.preview) {
    planned.observed.set("gray", gray);
    planned.observed.set("reference", reference);
  }
  const AlignedPicture sizes{
      {}, pictures_of(program.layout(gray)).size(), pictures_of(given.layout).size(), given.resolution};
  planned.host_stage = [with_mask = options_.fit.mask, form, sizes](const Named<Payload>& observed) {
    HostOutputs outputs = alignment_outputs(observed, with_mask, form);
    outputs.findings.emplace<AlignedPicture>(sizes).result =
        *observed.at("alignment").data.as<const AlignResult>();
    return outputs;
  };
  return planned;
}

}  // namespace warpline
