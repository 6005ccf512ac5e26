#include "ops/homography/host_fit.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/thread_pool.h"
#include "kernels/homography/fit_prepare.h"
#include "kernels/homography/fit_rival.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/homography/host_fit.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "ops/vector_team-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

template <typename Real>
void search(const math::FitProblem& problem, int threads) {
  math::FitState& state = problem.state();
  std::mutex mutex;
  for (math::Round round; round.first < state.needed_samples; round = round.next()) {
    const std::int64_t samples = std::min(round.end, state.needed_samples) - round.first;
    parallel_for(samples, useful_threads(samples * problem.count / 16, threads),
                 [&](std::int64_t first, std::int64_t end) HWY_ATTR {
                   std::array<unsigned long long, math::kCandidates> best{};
                   for (auto sample = static_cast<std::uint32_t>(round.first + first);
                        sample < round.first + end; ++sample) {
                     math::Matrix3<Real> model{};
                     if (!math::model_of_sample(problem, sample, model)) continue;
                     unsigned long long& key = best[sample % math::kCandidates];
                     key = std::max(key, math::candidate_key(
                                             math::score_of_sample(VectorTeam{}, problem, model), sample));
                   }
                   const std::lock_guard lock(mutex);
                   for (int i = 0; i < math::kCandidates; ++i)
                     state.candidates[i] = std::max(state.candidates[i], best[i]);
                 });
    math::conclude_round<Real>(VectorTeam{}, problem);
  }
}

void fit(const math::FitProblem& problem, int threads) {
  const auto run_rounds = problem.settings.is_f64 ? search<double> : search<float>;
  math::prepare_fit(VectorTeam{}, problem);
  run_rounds(problem, threads);
  math::finish_fit(VectorTeam{}, problem);
  if (!problem.settings.stands_alone) return;
  math::prepare_rival(VectorTeam{}, problem);
  run_rounds(problem, threads);
  math::finish_rival(VectorTeam{}, problem);
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(fit);

void fit_on_host(const math::FitProblem& problem, int threads) {
  HWY_DYNAMIC_DISPATCH(fit)(problem, threads);
}

}  // namespace warpline
#endif
