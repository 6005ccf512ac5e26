#include "ops/audit/audit_actions.h"

#include <algorithm>

#include "ops/audit/host_survey.h"

namespace warpline {

math::SurveyTiles SurveyAction::tiles_of(const Layout& picture) {
  const Size size = pictures_of(picture).size();
  return {static_cast<int>(size.width), static_cast<int>(size.height)};
}

std::vector<Layout> SurveyAction::outputs_for(const Layout& picture) {
  return {image_layout(ElementType::u8, pictures_of(picture).size(), 1),
          {ElementType::i64, {tiles_of(picture).count(), math::SurveySums::kCount}}};
}

void SurveyAction::run(const HostCall& call) const {
  auto* sums = call.outputs[1].data.as<math::SurveySums>();
  std::fill_n(sums, call.outputs[1].layout.shape[0], math::SurveySums{});
  sums[0] =
      survey_on_host(call.input.data.data(), pictures_of(call.input.layout), call.outputs[0].data.data());
}

void SummaryAction::run(const HostCall& call) const {
  math::Survey survey{};
  for (const math::SurveySums& tile :
       std::span(call.second.data.as<const math::SurveySums>(), call.second.layout.shape[0])) {
    for (int i = 0; i < math::SurveySums::kCount; ++i) survey.sums.values[i] += tile.values[i];
  }
  for (int bit = 0; bit < 64; ++bit)
    survey.hash = survey.hash << 1U | (math::hash_bit(call.input.data.as<const double>(), bit) ? 1U : 0U);
  *call.outputs[0].data.as<math::Survey>() = survey;
}

void MomentsAction::run(const HostCall& call) const {
  const Pictures picture = pictures_of(call.input.layout);
  math::visit_sample_type(call.input.layout.type, [&](auto type) {
    const auto* samples = call.input.data.as<const typename decltype(type)::Type>();
    for (std::int64_t part = 0; part < math::kMomentParts; ++part) {
      const std::int64_t end = picture.pixels() * (part + 1) / math::kMomentParts;
      for (std::int64_t channel = 0; channel < picture.channels; ++channel) {
        math::LevelMoments moments{};
        for (std::int64_t i = picture.pixels() * part / math::kMomentParts; i < end; ++i)
          moments.add(samples[i * picture.channels + channel]);
        call.outputs[0].data.as<math::LevelMoments>()[channel * math::kMomentParts + part] = moments;
      }
    }
  });
}

}  // namespace warpline
