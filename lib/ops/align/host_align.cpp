#include "ops/align/host_align.h"

#include <array>
#include <numeric>
#include <vector>

#include "core/thread_pool.h"
#include "kernels/align/align_refine.h"
#include "ops/homography/host_fit.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/align/host_align.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "ops/vector_team-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

using math::FeatureSet;

constexpr int kBytes = FeatureSet::kDescriptorBytes;

/// Descriptors are widened to 16 bits, for the pairwise multiply-add.
HWY_INLINE int product_of(const std::int16_t* a, const std::int16_t* b) {
#if HWY_TARGET == HWY_SCALAR
  return std::inner_product(a, a + kBytes, b, 0);
#else
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<std::int32_t> sums;
  const hn::Repartition<std::int16_t, decltype(sums)> words;
  auto even = hn::Zero(sums);
  auto odd = hn::Zero(sums);
  for (std::size_t k = 0; k < kBytes; k += hn::MaxLanes(words))
    even = hn::ReorderWidenMulAccumulate(sums, hn::LoadU(words, a + k), hn::LoadU(words, b + k), even, odd);
  return hn::GetLane(hn::SumOfLanes(sums, hn::RearrangeToOddPlusEven(even, odd)));
#endif
}

WARPLINE_FLATTEN void find_partners(const math::AlignProblem& problem, const std::int16_t* theirs, int first,
                                    int end) {
  constexpr int kAtOnce = 8;
  const FeatureSet& own = *problem.features;
  const FeatureSet& reference = *problem.reference_features;
  for (int group = first; group < end; group += kAtOnce) {
    alignas(64) std::int16_t wide[kAtOnce][kBytes];
    std::array<int, kAtOnce> norms{};
    for (int i = 0; i < kAtOnce; ++i) {
      std::ranges::copy(own.descriptors[std::min(group + i, end - 1)], wide[i]);
      norms[i] = own.norms[std::min(group + i, end - 1)];
    }
    std::array<math::Neighbours, kAtOnce> neighbours{};
    for (int other = 0; other < reference.count; ++other) {
#pragma GCC unroll 8
      for (int i = 0; i < kAtOnce; ++i) {
        const int distance =
            norms[i] + reference.norms[other] - 2 * product_of(wide[i], theirs + other * kBytes);
        if (distance < neighbours[i].second) [[unlikely]]
          neighbours[i].add(distance, other);
      }
    }
    for (int i = 0; i < std::min(kAtOnce, end - group); ++i)
      problem.state->partners[group + i] = neighbours[i].match();
  }
}

WARPLINE_FLATTEN void track_patches(const math::AlignProblem& problem, int first, int end) {
  math::Patch patch{};
  for (int slot = first; slot < end; ++slot) math::track_patch(VectorTeam{}, problem, slot, patch);
}

void align(const math::AlignProblem& problem, int threads) {
  const FeatureSet& reference = *problem.reference_features;
  std::vector<std::int16_t> theirs(static_cast<std::size_t>(reference.count) * kBytes);
  for (int i = 0; i < reference.count; ++i) std::ranges::copy(reference.descriptors[i], &theirs[i * kBytes]);
  parallel_for(problem.features->count, threads, [&](std::int64_t first, std::int64_t end) {
    find_partners(problem, theirs.data(), static_cast<int>(first), static_cast<int>(end));
  });
  math::gather_matches(VectorTeam{}, problem);
  fit_on_host(*problem.fit, threads);
  math::check_alignment(VectorTeam{}, problem);
  for (int round = 0; round < math::kMostPatchRounds && problem.state->is_refining; ++round) {
    parallel_for(math::AlignState::kPatches, threads, [&](std::int64_t first, std::int64_t end) {
      track_patches(problem, static_cast<int>(first), static_cast<int>(end));
    });
    math::refit_to_patches(VectorTeam{}, problem);
  }
  math::finish_alignment(VectorTeam{}, problem);
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(align);

void align_on_host(const math::AlignProblem& problem, int threads) {
  HWY_DYNAMIC_DISPATCH(align)(problem, threads);
}

}  // namespace warpline
#endif
