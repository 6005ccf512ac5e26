// The guard is Highway's, which lets in the pass for each instruction set.
#if defined(WARPLINE_VECTOR_TEAM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPLINE_VECTOR_TEAM_INL_H
#undef WARPLINE_VECTOR_TEAM_INL_H
#else
#define WARPLINE_VECTOR_TEAM_INL_H
#endif

#include <utility>

#include "kernels/common/serial_team.h"
#include "kernels/homography/fit_problem.h"
#include "ops/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

/// One thread, as the team that kernels/common/team.h describes.
struct VectorTeam : math::SerialTeam<> {
  int claim(int* slot, int value) const { return *slot == 0 ? std::exchange(*slot, value) : *slot; }

  template <int N, typename Add>
  math::Sums<N> sum(int count, Add add) const {
    math::Sums<N> sums{};
    for (int i = 0; i < count; ++i) add(i, sums.values);
    return sums;
  }

  template <int N, typename Real, typename Add>
  HWY_NOINLINE WARPLINE_FLATTEN math::Sums<N> sum_matches(const math::Matches<Real>& matches, Add add) const {
    constexpr int kLanes = kVectorLanes<Real>;
    using V = typename VectorOf<Real, kLanes>::Type;
    V lanes[N] = {};
    for (int block = 0; block < matches.count; block += matches.kBlock * matches.block_step) {
      for (int first = block; first < block + matches.kBlock; first += kLanes) {
        const auto load = [&](int array)
                              HWY_ATTR { return *reinterpret_cast<const V*>(matches.array(array) + first); };
        add(math::Match<V>{load(0), load(1), load(2), load(3), load(4)}, lanes);
      }
    }
    math::Sums<N> sums{};
    for (int n = 0; n < N; ++n) {
      for (int lane = 0; lane < kLanes; ++lane) sums.values[n] += lanes[n][lane];
    }
    return sums;
  }

  template <typename CountOf, typename Put>
  int compact(int count, CountOf count_of, Put put) const {
    int place = 0;
    for (int i = 0; i < count; ++i) {
      const int wanted = count_of(i);
      if (wanted > 0) put(i, place);
      place += wanted;
    }
    return place;
  }

  template <typename ValueOf>
  int arg_max(int count, ValueOf value_of) const {
    unsigned long long best = 0;
    for (int i = 0; i < count; ++i) best = std::max(best, math::candidate_key(value_of(i), i));
    return best == 0 ? 0 : static_cast<int>(~best);
  }
};

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
