#include "kernels/dct/dct_pairs.cuh"

namespace warpline::kernels {
namespace {

using math::Complex;

/// This team is the threads of one pair.
struct PairTeam {
  static constexpr bool kOnGpu = true;
  int first;
  int step;

  __device__ void sync() const { __syncthreads(); }
};

/// Reaches the elements of a line with one instruction each.
template <typename T>
struct Line {
  T* start;
  unsigned stride_bytes;

  __device__ Line(T* first, const math::Lines& lines)
      : start(first), stride_bytes(static_cast<unsigned>(lines.inners) * sizeof(T)) {}

  __device__ T* at(unsigned n) const {
    return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(start) + std::uint64_t{n} * stride_bytes);
  }
};

/// This follows a pair's slots.
template <typename Real>
struct PairNotes {
  PairPeaks<Real> peaks;
  PairPlace place;
};

/// Does one thread's work on its pair. Each phase reads what it needs from shared memory, so that the FFT has
/// the registers to itself. Floats bypass L1, which the tables need.
template <typename Real>
struct PairWork {
  using Point = Complex<Real>;

  const PairedDctJob<Real>& job;
  Point* slots;
  PairTeam team;

  __device__ PairNotes<Real>& notes() const {
    static_assert(sizeof(PairNotes<Real>) <= LinePairs::kNoteSlots * sizeof(Point));
    return *reinterpret_cast<PairNotes<Real>*>(slots + job.dct.fft.slots);
  }

  /// Returns when the whole block has filled its slots.
  __device__ void load() const {
    job.dct.pad(team, slots);
    const math::PairedDct<Real> dct = job.dct;
    const PairPlace place = notes().place;
    visit_source<Real>(job.data, [&](const auto* source) {
      const Line first(source + place.start, job.lines);
      const Line second(first.start + place.partner, job.lines);
      const auto read = [&](const auto* element) {
        return static_cast<Real>(sizeof(*element) == 1 ? __ldg(element) : __ldcg(element));
      };
      const auto read_apart = [&](unsigned n) { return Point{read(first.at(n)), read(second.at(n))}; };
      const auto read_vector = [&](unsigned n) {
        const Vector2<Real> both = __ldcg(reinterpret_cast<const Vector2<Real>*>(first.at(n)));
        return Point{both.x, both.y};
      };
      Point sums{};
      const auto add_up = [&](Point value) {
        PairPeaks<Real>::add(sums, value);
        return value;
      };
      sizeof(*source) > 1 && job.pairs_neighbours() ? dct.put(team, slots, read_vector, add_up)
                                                    : dct.put(team, slots, read_apart, add_up);
      PairPeaks<Real>& peaks = notes().peaks;
      if (!peaks.settle(sums)) return;
      if (peaks.need_scaling()) dct.put(OneAtATime{team}, slots, read_apart, peaks.way_in());
      team.sync();
    });
  }

  __device__ void store() const {
    const auto way_out = notes().peaks.way_out();
    const PairPlace place = notes().place;
    const math::PairedDct<Real> dct = job.dct;
    visit_destination<Real>(job.data, [&](auto* destination, auto convert) {
      const Line first(destination + place.start, job.lines);
      const Line second(first.start + place.partner, job.lines);
      if constexpr (sizeof(*destination) > 1) {
        if (job.pairs_neighbours()) {
          return dct.get(team, slots, [&](unsigned n, const Point& scaled) {
            const Point value = way_out(scaled);
            __stcg(reinterpret_cast<Vector2<Real>*>(first.at(n)), Vector2<Real>{value.re, value.im});
          });
        }
      }
      const bool has_partner = place.partner != 0;
      dct.get(team, slots, [&](unsigned n, const Point& scaled) {
        const Point value = way_out(scaled);
        __stcg(first.at(n), convert(value.re));
        if (has_partner) __stcg(second.at(n), convert(value.im));
      });
    });
  }

 private:
  /// A rare path takes this team, since it needs less code.
  struct OneAtATime : PairTeam {
    static constexpr bool kOnGpu = false;
  };
};

/// The way back of a convolution would make the other lengths spill registers.
template <typename Real, bool kConvolves>
__global__ void __launch_bounds__(kMostPairedThreads<Real>) paired_dct(Grid<PairedDctJob<Real>> grid) {
  extern __shared__ double2 shared_memory[];
  static_assert(sizeof(PairedDctJob<Real>) <= kPairedJobBytes);
  auto& job = *reinterpret_cast<PairedDctJob<Real>*>(shared_memory);
  auto* const slots = reinterpret_cast<Complex<Real>*>(shared_memory + kPairedJobBytes / sizeof(double2));
  if (threadIdx.x < 32) {
    share_job(grid, job);
    const unsigned first = (blockIdx.x - job.first_block) * job.pairs_per_block;
#pragma unroll 1
    for (int own = threadIdx.x; own < job.pairs_per_block; own += 32)
      PairWork<Real>{job, slots + own * job.pair_pitch}.notes() = {
          {}, place_of(job, min(first + own, job.count - 1))};
  }
  __syncthreads();
  const auto [turn, in_turn] = job.in_turn.divide(threadIdx.x);
  const auto [stacked, member] = job.team.divide(turn);
  const unsigned own = stacked * job.in_turn.value + in_turn;
  // A spare thread still meets the barriers, with a share beyond every range.
  const bool is_real =
      own < job.pairs_per_block && (blockIdx.x - job.first_block) * job.pairs_per_block + own < job.count;
  const PairWork<Real> work{job,
                            math::kept_shared(slots + (is_real ? own : 0) * job.pair_pitch),
                            {is_real ? static_cast<int>(member) : 1 << 30, static_cast<int>(job.team.value)}};
  work.load();
  math::FftRun<Real, Real, PairTeam>{job.dct.fft, work.slots, work.team}.run_as(kConvolves);
  work.store();
}

}  // namespace

template <typename Real>
cudaError_t launch(const Grid<PairedDctJob<Real>>& grid, bool convolves, const PairedShape& shape,
                   cudaStream_t stream) {
  return launch_pairs(convolves ? paired_dct<Real, true> : paired_dct<Real, false>, grid, shape, stream);
}

template cudaError_t launch(const Grid<PairedDctJob<float>>&, bool, const PairedShape&, cudaStream_t);
template cudaError_t launch(const Grid<PairedDctJob<double>>&, bool, const PairedShape&, cudaStream_t);

}  // namespace warpline::kernels
