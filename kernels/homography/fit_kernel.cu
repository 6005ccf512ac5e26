#include "kernels/common/element.h"
#include "kernels/common/teams.cuh"
#include "kernels/homography/fit_kernel.h"
#include "kernels/homography/fit_prepare.h"
#include "kernels/homography/fit_rival.h"

namespace warpline::kernels {
namespace {

using math::FitProblem;

constexpr int kTeamThreads = 128;
using Team = BlockTeam<kTeamThreads>;

/// This team is one thread, which scores a model of its own. Its warp reads the same matches at once, 16
/// bytes of each array.
struct ThreadTeam {
  template <int N, typename Real, typename Add>
  __device__ math::Sums<N> sum_matches(const math::Matches<Real>& matches, Add add) const {
    constexpr int kAtOnce = 16 / sizeof(Real);
    static_assert(N == 1);
    Real own[1] = {};
    __builtin_assume(__isGlobal(matches.values));
    for (int block = 0; block < matches.count; block += matches.kBlock * matches.block_step) {
#pragma unroll 2
      for (int first = block; first < block + matches.kBlock; first += kAtOnce) {
        math::Group<Real, kAtOnce> arrays[5];
#pragma unroll
        for (int a = 0; a < 5; ++a)
          arrays[a] = *reinterpret_cast<const math::Group<Real, kAtOnce>*>(matches.array(a) + first);
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i)
          add(math::Match<Real>{arrays[0].items[i], arrays[1].items[i], arrays[2].items[i],
                                arrays[3].items[i], arrays[4].items[i]},
              own);
      }
    }
    return {own[0]};
  }
};

__global__ void __launch_bounds__(kTeamThreads) prepare(const FitProblem* problems) {
  math::prepare_fit(Team{}, problems[blockIdx.x]);
}

/// The grid's x is the problem, and its y counts the blocks that share that problem.
template <typename Real>
__global__ void __launch_bounds__(kTeamThreads) search(const FitProblem* problems, math::Round round) {
  static_assert(kTeamThreads % math::kCandidates == 0, "a thread's samples must all be in one group");
  const FitProblem& problem = problems[blockIdx.x];
  math::FitState& state = problem.state();
  const std::uint32_t end = min(round.end, state.needed_samples);
  const std::uint32_t stride = gridDim.y * kTeamThreads;
  unsigned long long best = 0;
  for (std::uint32_t sample = round.first + blockIdx.y * kTeamThreads + threadIdx.x;; sample += stride) {
    // Most samples are unsound. Each thread goes on to a sound one, so that none is idle while the warp
    // scores.
    math::Matrix3<Real> model;
    while (sample < end && !math::model_of_sample(problem, sample, model)) sample += stride;
    if (!__any_sync(~0U, sample < end)) break;
    if (sample < end)
      best = max(best, math::candidate_key(math::score_of_sample(ThreadTeam{}, problem, model), sample));
  }
  if (best != 0) atomicMax(&state.candidates[threadIdx.x % math::kCandidates], best);
}

template <typename Real>
__global__ void __launch_bounds__(kTeamThreads) conclude(const FitProblem* problems, math::Round round) {
  const FitProblem& problem = problems[blockIdx.x];
  if (round.first < problem.state().needed_samples) math::conclude_round<Real>(Team{}, problem);
}

__global__ void __launch_bounds__(kTeamThreads) finish(const FitProblem* problems) {
  const FitProblem& problem = problems[blockIdx.x];
  math::finish_fit(Team{}, problem);
  if (problem.settings.stands_alone) math::prepare_rival(Team{}, problem);
}

__global__ void __launch_bounds__(kTeamThreads) finish_rival(const FitProblem* problems) {
  math::finish_rival(Team{}, problems[blockIdx.x]);
}

cudaError_t launch_rounds(const FitBatch& batch, std::uint32_t most_samples, cudaStream_t stream) {
  for (math::Round round; round.first < most_samples; round = round.next()) {
    if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) return status;
    // With fewer than four samples, a thread would often have no sound one.
    const std::uint32_t useful = (round.end - round.first) / (4 * kTeamThreads) + 1;
    const dim3 blocks(batch.count, math::lesser<std::uint32_t>(
                                       useful, math::greater(batch.plenty_of_blocks / batch.count, 8)));
    (batch.is_f64 ? search<double> : search<float>)<<<blocks, kTeamThreads, 0, stream>>>(batch.problems,
                                                                                         round);
    (batch.is_f64 ? conclude<double> : conclude<float>)<<<batch.count, kTeamThreads, 0, stream>>>(
        batch.problems, round);
  }
  return cudaGetLastError();
}

}  // namespace

cudaError_t launch(const FitBatch& batch, cudaStream_t stream) {
  prepare<<<batch.count, kTeamThreads, 0, stream>>>(batch.problems);
  if (const cudaError_t status = launch_rounds(batch, batch.most_samples, stream); status != cudaSuccess)
    return status;
  finish<<<batch.count, kTeamThreads, 0, stream>>>(batch.problems);
  if (!batch.stands_alone) return cudaGetLastError();
  if (const cudaError_t status = launch_rounds(batch, math::most_rival_samples(batch.most_samples), stream);
      status != cudaSuccess)
    return status;
  finish_rival<<<batch.count, kTeamThreads, 0, stream>>>(batch.problems);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
