#include "kernels/audit/survey_kernel.h"
#include "ops/audit/audit_actions.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

void launch_survey(Stream& stream, Calls<SurveyAction> calls) {
  std::vector<kernels::SurveyJob> jobs;
  for (const auto& call : calls) {
    jobs.push_back({SurveyAction::tiles_of(call.input->layout), pictures_of(call.input->layout).channels,
                    static_cast<const std::uint8_t*>(call.input->data),
                    static_cast<std::uint8_t*>(call.outputs[0].data),
                    static_cast<math::SurveySums*>(call.outputs[1].data)});
  }
  stream.run_by_kind(std::move(jobs));
}

void launch_summary(Stream& stream, Calls<SummaryAction> calls) {
  std::vector<kernels::SummaryJob> jobs;
  for (const auto& call : calls) {
    jobs.push_back({static_cast<const double*>(call.input->data),
                    static_cast<const math::SurveySums*>(call.second->data), call.second->layout.shape[0],
                    static_cast<math::Survey*>(call.outputs[0].data)});
  }
  stream.run(jobs);
}

void launch_moments(Stream& stream, Calls<MomentsAction> calls) {
  std::vector<kernels::MomentsJob> jobs;
  for (const auto& call : calls) {
    const Pictures picture = pictures_of(call.input->layout);
    jobs.push_back({call.input->layout.type, picture.channels, picture.pixels(), call.input->data,
                    static_cast<math::LevelMoments*>(call.outputs[0].data)});
  }
  stream.run(jobs);
}

}  // namespace

template <>
Launcher<SurveyAction> launcher_for() {
  return {launch_survey};
}

template <>
Launcher<SummaryAction> launcher_for() {
  return {launch_summary};
}

template <>
Launcher<MomentsAction> launcher_for() {
  return {launch_moments};
}

}  // namespace warpline::gpu
