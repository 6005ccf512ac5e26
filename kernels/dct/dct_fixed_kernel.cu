#include "kernels/dct/dct_pairs.cuh"

namespace warpline::kernels {
namespace {

using math::for_each_count;
using Point = math::Complex<float>;

template <int kSize>
struct FixedTeam {
  static constexpr int kMembers = kSize;
  int member;

  template <int kCount, typename Work>
  __device__ __forceinline__ void share(Work&& work) const {
    for_each_count<0, (kCount + kSize - 1) / kSize>([&](auto round) {
      constexpr int kFirst = decltype(round)::kValue * kSize;
      if (kFirst + kSize <= kCount || kFirst + member < kCount) work(kFirst + member);
    });
  }

  __device__ void sync() const { __syncthreads(); }
};

template <FixedKernel::Form kForm>
struct GlobalPair {
  const FixedDctJob& job;
  PairPlace place;
  PairPeaks<float>& peaks;
  bool is_real;
  Point sums{};
  bool scales = false;

  /// Runs the stage once more if the lines turn out to need scaling.
  template <typename Team, typename Stage>
  __device__ __forceinline__ void run_first_stage(Team team, Stage&& stage) {
    const int member = team.member;
#pragma unroll 1
    for (bool reads = true;; scales = true, reads = peaks.need_scaling()) {
      // Without this the compiler works out all addresses before the loop, and spills them.
      team.member = math::kept(member);
      __builtin_assume(team.member >= 0 && team.member < Team::kMembers);
      if (reads) stage(team);
      if (scales) return __syncthreads();
      if (__builtin_expect(!peaks.settle(sums), true)) return;
    }
  }

  /// Calls `move(j, element place(j) of the first line, and of the second)` for the places that exist.
  template <int kCount, typename T, typename Place, typename Move>
  __device__ __forceinline__ void for_each_element(T* array, bool backwards, const Place& places,
                                                   Move&& move) const {
    int stride = static_cast<int>(job.lines.inners);
    T* first = array + place.start + (backwards ? (job.dct.length - 1) * stride : 0);
    T* second = first + place.partner;
    if (backwards) stride = -stride;
    // Without this the compiler works out the offsets once for all of the caller's branches, and spills them.
    stride = math::kept(stride);
    for_each_count<0, kCount>([&](auto j) {
      const auto n = places(decltype(j)::kValue);
      if constexpr (std::is_signed_v<decltype(n)>) {
        if (n < 0) return;
      }
      const int offset = static_cast<int>(n) * stride;
      move(decltype(j)::kValue, first + offset, second + offset);
    });
  }

  template <int kCount, typename Place>
  __device__ __forceinline__ void read(Point (&values)[kCount], bool backwards, const Place& places) {
    for (Point& value : values) value = {};
    const auto read_from = [&](const auto* source) {
      if constexpr (sizeof(*source) > 1) {
        if (job.pairs_neighbours()) {
          return for_each_element<kCount>(
              source, backwards, places, [&](int j, const float* first, const float* /*second*/) {
                const float2 both = __ldcg(reinterpret_cast<const float2*>(first));
                values[j] = {both.x, both.y};
              });
        }
      }
      for_each_element<kCount>(source, backwards, places, [&](int j, const auto* first, const auto* second) {
        values[j] = {static_cast<float>(*first), static_cast<float>(*second)};
      });
    };
    if constexpr (kForm == FixedKernel::kType2) {
      visit_source<float>(job.data, read_from);
    } else {
      __builtin_assume(__isGlobal(job.data.source));
      read_from(static_cast<const float*>(job.data.source));
    }
    if (scales) {
      const auto way_in = peaks.way_in();
      for (Point& value : values) value = way_in(value);
    } else {
      for (const Point& value : values) PairPeaks<float>::add(sums, value);
    }
  }

  template <int kCount, typename Place>
  __device__ __forceinline__ void write(Point (&values)[kCount], bool backwards, const Place& places) const {
    if (!is_real) return;
    const auto way_out = peaks.way_out();
    for (Point& value : values) value = way_out(value);
    const auto write_apart = [&](auto* destination, auto convert) {
      for_each_element<kCount>(destination, backwards, places, [&](int j, auto* first, auto* second) {
        __stcg(first, convert(values[j].re));
        if (place.partner != 0) __stcg(second, convert(values[j].im));
      });
    };
    if constexpr (kForm == FixedKernel::kType3ToBytes) {
      visit_byte_destination<float>(job.data, write_apart);
    } else {
      auto* destination = static_cast<float*>(job.data.destination);
      if (!job.pairs_neighbours()) return write_apart(destination, [](float value) { return value; });
      for_each_element<kCount>(destination, backwards, places, [&](int j, float* first, float* /*second*/) {
        __stcg(reinterpret_cast<float2*>(first), float2{values[j].re, values[j].im});
      });
    }
  }
};

template <typename Plan, FixedKernel::Form kForm>
__global__ void __launch_bounds__(Plan::kMostThreads) fixed_dct(Grid<FixedDctJob> grid) {
  extern __shared__ double2 shared_memory[];
  const FixedDctJob& job = job_of_block(grid);
  const unsigned pairs = job.pairs_per_block;
  const auto member = static_cast<int>(job.in_turn.divide(threadIdx.x).quotient);
  __builtin_assume(member >= 0 && member < Plan::kTeamSize);
  const int own = threadIdx.x - member * pairs;
  const unsigned pair = (blockIdx.x - job.first_block) * pairs + own;
  // A team beyond the pairs still meets the barriers: it works on the first pair, and stores nothing.
  const bool is_real = pair < job.count;

  Point* slots = reinterpret_cast<Point*>(shared_memory) + own * job.pair_pitch;
  // The first barrier comes before any use of these.
  auto& peaks = reinterpret_cast<PairPeaks<float>&>(slots[Plan::kSlots]);
  if (member == 0) peaks = {};

  GlobalPair<kForm> lines{job, place_of(job, is_real ? pair : 0), peaks, is_real};
  const math::FixedDctRun<Plan, FixedTeam<Plan::kTeamSize>, GlobalPair<kForm>> run{
      job.dct, slots, {member}, lines};
  if constexpr (kForm != FixedKernel::kType2) {
    run.type_3();
  } else {
    run.type_2();
  }
}

}  // namespace

cudaError_t launch(const Grid<FixedDctJob>& grid, const FixedKernel& which, const PairedShape& shape,
                   cudaStream_t stream) {
  void (*kernel)(Grid<FixedDctJob>) = nullptr;
  int number = 0;
  math::for_each_fixed_plan([&](auto plan) {
    using Plan = decltype(plan);
    if (number++ != which.plan) return;
    kernel = which.form == FixedKernel::kType2   ? fixed_dct<Plan, FixedKernel::kType2>
             : which.form == FixedKernel::kType3 ? fixed_dct<Plan, FixedKernel::kType3>
                                                 : fixed_dct<Plan, FixedKernel::kType3ToBytes>;
  });
  return launch_pairs(kernel, grid, shape, stream);
}

}  // namespace warpline::kernels
