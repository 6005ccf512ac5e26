#include "ops/align/align_step.h"

#include "core/error.h"
#include "ops/align/aligned_warp.h"
#include "ops/align/match_preview.h"
#include "ops/convert/convert.h"
#include "ops/homography/fit_report.h"

namespace warpline {
namespace {

HostOutputs alignment_outputs(const Named<Payload>& observed, bool with_mask, PreparedReference reference) {
  const HomographyFit fit = read_alignment(observed);
  const Payload* matches = observed.find("matches");
  const std::span<const double> rows = matches != nullptr
                                           ? std::span(matches->data.as<const double>(), 4 * fit.matches)
                                           : std::span<const double>();
  HostOutputs outputs{json_of(fit, with_mask, with_mask ? std::optional(rows) : std::nullopt) + "\n"};
  if (!fit.matrix)
    outputs.failure = InputError(ErrorCode::unreliable, "no reliable alignment: " + fit.reason);
  if (const Payload* gray = observed.find("gray")) {
    const Size size = pictures_of(gray->layout).size();
    outputs.preview =
        draw_matches({gray->data.as<float>(), static_cast<int>(size.width), static_cast<int>(size.height)},
                     reference.picture_in(observed.at("reference").data.data()), rows, fit.inlier_mask);
  }
  return outputs;
}

}  // namespace

HomographyFit read_alignment(const Named<Payload>& observed) {
  const math::Alignment& found = *observed.at("alignment").data.as<const math::Alignment>();
  HomographyFit fit = fit_of(found.fit, found.matches);
  if (const Payload* mask = observed.find("mask"))
    fit.inlier_mask.assign(mask->data.data(), mask->data.data() + found.matches);
  return fit;
}

AlignStep::AlignStep(AlignOptions options, std::uint64_t max_pixels)
    : options_(std::move(options)),
      max_pixels_(max_pixels),
      settings_(fit_settings(options_.fit)),
      size_(checked_size(options_.width, options_.height)) {
  check_warp_options(options_.warp);
  if (!options_.fit.columns.empty()) refuse("`columns` is for tables, and has no use with `reference`");
}

StepTraits AlignStep::traits() const {
  StepTraits traits{.name = "homography",
                    .operands = {{"reference", "the picture to align to", InputKind::picture}},
                    .labels = {size_label(options_.width, options_.height)},
                    .device = {.core_seconds_per_input = 0.2}};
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
}

Operand AlignStep::prepared(const Operand& reference, int threads) const {
  const PreparedReference form{pictures_of(reference.layout).size()};
  return {form.layout(), [this, reference, form, threads](Allocator& memory) -> Operand::Value {
            const Operand::Value given = reference.read(memory);
            const auto make = [&] {
              return form.make({reference.layout, given.data}, options_.warp.background, threads);
            };
            if (!given.shared_as) return {make(), nullptr};
            const std::lock_guard lock(mutex_);
            if (!shared_reference_) shared_reference_ = std::make_shared<Buffer>(make());
            return {*shared_reference_, shared_reference_};
          }};
}

StepPlan AlignStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  const Operand& given = *input.operand("reference");
  const PreparedReference form{pictures_of(given.layout).size()};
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
    const Size size = size_.value_or(form.size);
    check_pixel_limit(size, max_pixels_, "the output");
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
  planned.host_stage = [with_mask = options_.fit.mask, form](const Named<Payload>& observed) {
    return alignment_outputs(observed, with_mask, form);
  };
  return planned;
}

}  // namespace warpline
