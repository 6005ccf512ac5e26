#include "ops/audit/audit_step.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "ops/audit/audit_actions.h"
#include "ops/convert/convert.h"
#include "ops/convert/nodata.h"
#include "ops/steps.h"

namespace warpline {
namespace {

Slot plan_first(Program& program, Slot slot, int axis, std::int64_t count) {
  return make_step(SliceOptions{axis, 0, count}, UINT64_MAX)->plan(program, {.slot = slot}).outputs.front();
}

/// Returns the samples that count as 0 and as 1. A signed or wide integer type has no white, so its greatest
/// value stands in.
ValueRange scale_of(const Layout& layout, const Annotations& annotations) {
  if (annotations.range) return *annotations.range;
  if (is_float(layout.type) || !is_unbounded(layout)) return {0, white_level(layout)};
  const bool is_signed = name_of(layout.type).starts_with('i');
  const int bits = layout.type == ElementType::boolean
                       ? 1
                       : 8 * static_cast<int>(size_of(layout.type)) - (is_signed ? 1 : 0);
  return {0, std::ldexp(1.0, bits) - 1};
}

/// The sums are exact for integers, and long doubles keep the difference of their squares so too.
double variance_of(long double count, long double sum, long double squares) {
  return static_cast<double>(std::max((count * squares - sum * sum) / (count * count), 0.0L));
}

PictureAudit audit_of(const Named<Payload>& observed, const Pictures& picture, ValueRange scale) {
  using math::SurveySums;
  const math::Survey& survey = *observed.at("survey").data.as<const math::Survey>();
  const auto sum = [&](int place) { return static_cast<double>(survey.sums.values[place]); };
  const auto pixels = static_cast<double>(picture.width * picture.height);
  PictureAudit audit{
      .width = picture.width,
      .height = picture.height,
      .frames = picture.count,
      .sharpness = variance_of(pixels, sum(SurveySums::kLaplacian), sum(SurveySums::kLaplacianSquares)),
      .phash = survey.hash};
  const Payload* parts = observed.find("moments");
  for (std::ptrdiff_t c = 0; c < picture.channels; ++c) {
    math::LevelMoments total{};
    if (parts == nullptr) {
      total = {pixels, sum(SurveySums::kSamples + static_cast<int>(c)),
               sum(SurveySums::kSquares + static_cast<int>(c))};
    } else {
      for (const math::LevelMoments& part :
           std::span(parts->data.as<const math::LevelMoments>() + c * math::kMomentParts, math::kMomentParts))
        total = {total.count + part.count, total.sum + part.sum, total.squares + part.squares};
    }
    audit.mean.push_back((total.sum / total.count - scale.low) / (scale.high - scale.low));
    audit.deviation.push_back(std::sqrt(variance_of(total.count, total.sum, total.squares)) /
                              (scale.high - scale.low));
  }
  return audit;
}

}  // namespace

AuditStep::AuditStep()
    : resize_(make_step(ResizeOptions{{{math::kHashedSide, math::kHashedSide}}, Fit::fill, Filter::lanczos},
                        UINT64_MAX)),
      transform_(make_step(DctOptions{.norm = Norm::backward, .precision = Precision::f64}, UINT64_MAX)) {}

StepTraits AuditStep::traits() const {
  return {.name = "audit",
          .outputs = {{"figures", OutputRole::audit}},
          .device = {.is_same_on_any_device = true}};
}

std::optional<Outline> AuditStep::shape(Outline input, const StepInput& /*given*/) const {
  input.require_picture();
  if (input.rank() == 4 && !input.shape[0].narrow(Lengths::from(1)))
    fail(ErrorCode::mismatch, "it is a batch of no pictures");
  return input;
}

StepPlan AuditStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  const Layout layout = program.layout(input.slot);
  const Pictures picture = pictures_of(layout);
  const ValueRange scale = scale_of(layout, input.annotations);
  const std::optional<double> nodata = input.annotations.nodata;
  StepPlan planned;
  Slot slot = picture.count > 1 ? plan_first(program, input.slot, 0, 1) : input.slot;
  if (layout.type != ElementType::u8 || picture.channels > kMostColorChannels || nodata) {
    const Slot samples = nodata ? plan_hide_nodata(program, slot, *nodata) : plan_label_type(program, slot);
    planned.observed.set("moments", program.add(std::make_shared<MomentsAction>(), samples,
                                                {MomentsAction::output_for(layout)}));
  }

  if (picture.channels > kMostColorChannels)
    slot = plan_first(program, slot, -1, picture.channels - layout.extra_bands >= 3 ? 3 : 1);
  if (layout.type != ElementType::u8) {
    Quantising quantising = quantising_for(layout, input.annotations, ElementType::u8);
    if (!is_float(layout.type)) quantising = {255 / (scale.high - scale.low), scale.low};
    slot = plan_depth(program, slot, ElementType::u8, quantising);
  }
  const std::vector<Slot> surveyed = program.add_all(std::make_shared<SurveyAction>(), slot,
                                                     SurveyAction::outputs_for(program.layout(slot)));
  const Slot small = resize_->plan(program, {.slot = surveyed[0]}).outputs.front();
  const Slot coefficients = transform_->plan(program, {.slot = small}).outputs.front();
  planned.observed.set("survey", program.add(std::make_shared<SummaryAction>(), coefficients,
                                             {SummaryAction::output()}, surveyed[1]));
  planned.host_stage = [picture, scale](const Named<Payload>& observed) {
    return HostOutputs{.audit = audit_of(observed, picture, scale)};
  };
  return planned;
}

}  // namespace warpline
