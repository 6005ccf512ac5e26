#include "kernels/dct/dct_pairs.cuh"

namespace warpline::kernels {
namespace {

using math::Complex;

/// This team is the threads of one pair. Shared memory is [slot][pair], and neighbouring threads have
/// neighbouring pairs.
struct PairTeam {
  static constexpr bool kOnGpu = true;
  int first;
  int step;
  int spacing;

  __device__ void sync() const { __syncthreads(); }
};

__device__ PairPlace<std::int64_t> place_of(const LinePairs& job, unsigned pair) {
  const math::Lines& lines = job.lines;
  const auto across = static_cast<unsigned>(job.pairs_across());
  const auto down = static_cast<unsigned>(job.pairs_down());
  const unsigned column = pair % across;
  const unsigned row = pair / across % down;
  const unsigned group = pair / across / down;
  if (!job.pairs_rows())
    return {lines.start_of_row(group, row) + 2 * column, 2 * column + 1 < lines.inners ? 1 : 0};
  const std::int64_t start = lines.start_of_row(group, 2 * row);
  return {start + column,
          2 * row + 1 < lines.rows_per_group() ? lines.start_of_row(group, 2 * row + 1) - start : 0};
}

/// Does one thread's work on its pair. Each phase reads what it needs from the job, so that the FFT has the
/// registers to itself. Floats bypass L1, which the tables need.
template <typename Real>
struct PairWork {
  using Run = math::FftRun<Real, Real, PairTeam>;

  const PairedDctJob<Real>& job;
  PairPlace<std::int64_t> place;
  Complex<Real>* slots;
  PairTeam team;

  __device__ void load(Complex<Real>& taint) const {
    const math::PairedDct<Real> dct = job.dct;
    const Run run{dct.fft, slots, team};
    const std::uint64_t stride = static_cast<unsigned>(job.lines.inners);
    visit_source<Real>(job.data, [&](const auto* source) {
      const auto* first = source + place.start;
      const auto* second = first + place.partner;
      if constexpr (sizeof(*source) == 1) {
        dct.put(
            run,
            [&](unsigned n) {
              return Complex<Real>{static_cast<Real>(first[n * stride]),
                                   static_cast<Real>(second[n * stride])};
            },
            [](Complex<Real> value) { return value; });
      } else {
        FiniteFilter<Real> filter;
        const auto read_vector = [&](unsigned n) {
          const Vector2<Real> both = __ldcg(reinterpret_cast<const Vector2<Real>*>(first + n * stride));
          return Complex<Real>{both.x, both.y};
        };
        const auto read_apart = [&](unsigned n) {
          return Complex<Real>{__ldcg(first + n * stride), __ldcg(second + n * stride)};
        };
        job.pairs_neighbours() ? dct.put(run, read_vector, filter) : dct.put(run, read_apart, filter);
        filter.note_in(taint);
      }
    });
  }

  __device__ void store(const Complex<Real> taint) const {
    const math::PairedDct<Real> dct = job.dct;
    const Run run{dct.fft, slots, team};
    const std::uint64_t stride = static_cast<unsigned>(job.lines.inners);
    visit_destination<Real>(job.data, [&](auto* destination, auto convert) {
      auto* first = destination + place.start;
      auto* second = first + place.partner;
      if constexpr (sizeof(*destination) > 1) {
        if (job.pairs_neighbours()) {
          return dct.get(run, [&](unsigned n, const Complex<Real>& value) {
            __stcg(reinterpret_cast<Vector2<Real>*>(first + n * stride),
                   Vector2<Real>{value.re + taint.re, value.im + taint.im});
          });
        }
      }
      dct.get(run, [&](unsigned n, const Complex<Real>& value) {
        __stcg(first + n * stride, convert(value.re + taint.re));
        if (place.partner != 0) __stcg(second + n * stride, convert(value.im + taint.im));
      });
    });
  }
};

template <typename Real>
__global__ void __launch_bounds__(kMostPairedThreads<Real>) paired_dct(Grid<PairedDctJob<Real>> grid) {
  extern __shared__ double2 shared_memory[];
  const PairedDctJob<Real>& job = job_of_block(grid);
  const unsigned pairs = job.pairs_per_block;
  const int member = threadIdx.x / pairs;
  const int own = threadIdx.x - member * pairs;
  const int members = blockDim.x / pairs;
  const unsigned pair = (blockIdx.x - job.first_block) * pairs + own;
  const bool is_real = pair < job.pairs();

  Complex<Real>& taint = reinterpret_cast<Complex<Real>*>(shared_memory)[own];
  // Spare threads still meet the barriers: one beyond the teams gets a share beyond every range, and a team
  // beyond the pairs works on the first pair and stores nothing.
  const PairWork<Real> work{job,
                            place_of(job, is_real ? pair : 0),
                            &taint + pairs,
                            {member < members ? member : 1 << 30, members, static_cast<int>(pairs)}};
  if (member == 0) taint = {};
  __syncthreads();
  work.load(taint);
  typename PairWork<Real>::Run{job.dct.fft, work.slots, work.team}.run();
  if (is_real) work.store(taint);
}

}  // namespace

cudaError_t launch(const Grid<PairedDctJob<float>>& grid, const PairedShape& shape, cudaStream_t stream) {
  return launch_pairs(paired_dct<float>, grid, shape, stream);
}

cudaError_t launch(const Grid<PairedDctJob<double>>& grid, const PairedShape& shape, cudaStream_t stream) {
  return launch_pairs(paired_dct<double>, grid, shape, stream);
}

}  // namespace warpline::kernels
