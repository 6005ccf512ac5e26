#include "ops/align/align_step.h"

#include "core/error.h"
#include "ops/align/aligned_warp.h"
#include "ops/align/match_preview.h"
#include "ops/convert/convert.h"
#include "ops/homography/fit_report.h"

namespace warpline {
namespace {

/// `values` are the outputs of the AlignAction, or the first alone; and for a preview, then its two inputs.
Record record_of(std::span<const Payload> values, bool with_mask, PreparedReference reference) {
  const HomographyFit fit = read_alignment(values[0], values.size() > 1 ? &values[2] : nullptr);
  const std::span<const double> rows = values.size() > 1
                                           ? std::span(values[1].data.as<const double>(), 4 * fit.matches)
                                           : std::span<const double>();
  Record record{json_of(fit, with_mask, with_mask ? std::optional(rows) : std::nullopt) + "\n", {}};
  if (!fit.matrix) record.failure = InputError(ErrorCode::unreliable, "no reliable alignment: " + fit.reason);
  if (values.size() > 3) {
    const Pictures gray = pictures_of(values[3].layout);
    record.preview = draw_matches(
        {values[3].data.as<float>(), static_cast<int>(gray.width), static_cast<int>(gray.height)},
        reference.picture_in(values[4].data.data()), rows, fit.inlier_mask);
  }
  return record;
}

}  // namespace

HomographyFit read_alignment(const Payload& alignment, const Payload* mask) {
  const math::Alignment& found = *alignment.data.as<const math::Alignment>();
  HomographyFit fit = fit_of(found.fit, found.matches);
  if (mask != nullptr) fit.inlier_mask.assign(mask->data.data(), mask->data.data() + found.matches);
  return fit;
}

AlignStep::AlignStep(AlignOptions options, std::uint64_t max_pixels)
    : options_(std::move(options)),
      max_pixels_(max_pixels),
      settings_(fit_settings(options_.fit)),
      size_(checked_size(options_.width, options_.height)) {
  check_warp_options(options_.warp);
  if (options_.reference.empty()) refuse("`reference` must name an image");
  if (!options_.fit.columns.empty()) refuse("`columns` is for tables, and has no use with `reference`");
}

StepTraits AlignStep::traits() const {
  return {.name = "homography",
          .needs = "a picture",
          .labels = {size_label(options_.width, options_.height)},
          .tags = options_.warps ? std::vector<std::string>{""} : std::vector<std::string>(),
          .with = options_.reference,
          .with_is_reference = true,
          .default_format = options_.warps ? std::nullopt : std::optional(Format::npy),
          .yield = options_.warps ? Yield::pictures : Yield::record,
          .core_seconds_per_input = 0.2,
          .has_preview = options_.preview,
          .has_record = true};
}

Outlines AlignStep::outline(Outline input, const Layout* /*operand*/) const {
  return warped_outlines(std::move(input), size_, options_.warp);
}

void AlignStep::check_operand(const Layout& operand) const {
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

StepPlan AlignStep::plan(Program& program, const StepInput& input) const {
  if (!input.operand) refuse("an alignment needs a reference");
  const PreparedReference form{pictures_of(input.operand->layout).size()};
  const Palette* palette = input.annotations.palette.get();
  const Slot gray =
      plan_gray(program, palette != nullptr ? plan_palette_gray(program, input.slot, *palette) : input.slot,
                options_.warp.background);
  const Slot reference = program.add_operand(prepared(*input.operand, program.threads()));
  StepPlan planned;
  planned.recorded = program.add_all(
      std::make_shared<AlignAction>(settings_, pictures_of(program.layout(gray)).size(), form), gray,
      AlignAction::outputs(), reference);
  if (options_.warps) {
    const Size size = size_.value_or(form.size);
    check_pixel_limit(size, max_pixels_, "the output");
    Annotations& annotations = planned.annotations.emplace_back(input.annotations);
    annotations.resolution = input.operand->resolution;
    const auto add_warp = [&](Slot source, const math::Sampling& sampling) {
      return program.add(std::make_shared<AlignedWarpAction>(sampling, size), source,
                         {with_size(program.layout(source), size)}, planned.recorded.front());
    };
    planned.outputs.push_back(
        plan_sampling(program, input.slot, annotations, options_.warp, false, add_warp));
  }
  if (options_.preview) {
    planned.recorded.insert(planned.recorded.end(), {gray, reference});
  } else if (!options_.fit.mask) {
    planned.recorded.resize(1);
  }
  planned.record = [with_mask = options_.fit.mask, form](std::span<const Payload> values) {
    return record_of(values, with_mask, form);
  };
  return planned;
}

}  // namespace warpline
