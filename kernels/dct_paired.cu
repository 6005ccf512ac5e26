#include "kernels/dct_data.cuh"
#include "kernels/math/fixed_fft.h"

namespace warpline::kernels {
namespace {

using math::Complex;

/// The threads of one pair. Shared memory is [slot][pair], and neighbouring threads have neighbouring pairs.
template <typename TeamPlan>
struct BlockTeam {
  using Plan = TeamPlan;
  static constexpr bool kOnGpu = true;
  int first;
  int step;
  int spacing;

  __device__ void sync() const { __syncthreads(); }
};

/// Stands in for a math::CommonPlan.
struct AnyPlan {
  static constexpr int kTeamSize = 0;
  using Plan = math::TablePlan;
};

/// Where a pair's lines start. A line with no partner has `partner` 0, and is transformed beside itself.
struct PairPlace {
  std::int64_t start;
  std::int64_t partner;
};

template <typename Real>
__device__ PairPlace place_of(const PairedDctJob<Real>& job, unsigned pair) {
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

template <typename Real>
using Vector2 = std::conditional_t<sizeof(Real) == 4, float2, double2>;

/// One thread's work on its pair. Each phase reads what it needs from the job, so that the FFT has the
/// registers to itself. Floats pass by L1, which the tables need.
template <typename Real, typename Common>
struct PairWork {
  using Team = BlockTeam<typename Common::Plan>;
  using Run = math::FftRun<Real, Real, Team>;

  const PairedDctJob<Real>& job;
  PairPlace place;
  Complex<Real>* slots;
  Team team;

  __device__ math::PairedDct<Real> transform() const {
    math::PairedDct<Real> dct = job.dct;
    if constexpr (Common::kTeamSize != 0) {
      if (!Common::Plan::kConvolves) dct.fft.length = Common::Plan::kPoints;
    }
    return dct;
  }

  /// Whether the two lines' elements are aligned neighbours throughout.
  __device__ bool is_vector() const { return !job.pairs_rows() && job.lines.inners % 2 == 0; }

  /// One line's NaN or infinity must not reach its partner: it goes in as 0, and is noted in `taint`.
  __device__ void load(Complex<Real>& taint) const {
    const math::PairedDct<Real> dct = transform();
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
        Complex<Real> seen{};
        const auto check = [&](Complex<Real> value) {
          seen = {fma(value.re, Real{0}, seen.re), fma(value.im, Real{0}, seen.im)};
          return Complex<Real>{isfinite(value.re) ? value.re : 0, isfinite(value.im) ? value.im : 0};
        };
        const auto read_vector = [&](unsigned n) {
          const Vector2<Real> both = __ldcg(reinterpret_cast<const Vector2<Real>*>(first + n * stride));
          return Complex<Real>{both.x, both.y};
        };
        const auto read_apart = [&](unsigned n) {
          return Complex<Real>{__ldcg(first + n * stride), __ldcg(second + n * stride)};
        };
        is_vector() ? dct.put(run, read_vector, check) : dct.put(run, read_apart, check);
        if (seen.re != 0) atomicAdd(&taint.re, seen.re);
        if (seen.im != 0) atomicAdd(&taint.im, seen.im);
      }
    });
  }

  __device__ void store(const Complex<Real> taint) const {
    const math::PairedDct<Real> dct = transform();
    const Run run{dct.fft, slots, team};
    const std::uint64_t stride = static_cast<unsigned>(job.lines.inners);
    visit_destination<Real>(job.data, [&](auto* destination, auto convert) {
      auto* first = destination + place.start;
      auto* second = first + place.partner;
      if constexpr (sizeof(*destination) > 1) {
        if (is_vector()) {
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

template <typename Real, typename Common>
__global__ void __launch_bounds__(kMostPairedThreads<Real>) paired_dct(Grid<PairedDctJob<Real>> grid) {
  extern __shared__ double2 shared_memory[];
  const PairedDctJob<Real>& job = job_of_block(grid);
  const unsigned pairs = job.pairs_per_block;
  const int member = threadIdx.x / pairs;
  const int own = threadIdx.x - member * pairs;
  const int members = Common::kTeamSize != 0 ? Common::kTeamSize : blockDim.x / pairs;
  if constexpr (Common::kTeamSize != 0) __builtin_assume(member >= 0 && member < Common::kTeamSize);
  const unsigned pair = (blockIdx.x - job.first_block) * pairs + own;
  const bool is_real = pair < job.pairs();

  Complex<Real>& taint = reinterpret_cast<Complex<Real>*>(shared_memory)[own];
  // Spare threads still meet the barriers: one beyond the teams gets a share beyond every range, and a team
  // beyond the pairs works on the first pair and stores nothing.
  const PairWork<Real, Common> work{job,
                                    place_of(job, is_real ? pair : 0),
                                    &taint + pairs,
                                    {member < members ? member : 1 << 30, members, static_cast<int>(pairs)}};
  if (member == 0) taint = {};
  __syncthreads();
  work.load(taint);
  typename PairWork<Real, Common>::Run{job.dct.fft, work.slots, work.team}.run();
  if (is_real) work.store(taint);
}

template <typename Real>
cudaError_t launch_paired(void (*kernel)(Grid<PairedDctJob<Real>>), const Grid<PairedDctJob<Real>>& grid,
                          const PairedShape& shape, cudaStream_t stream) {
  // Always the device's limit, since other streams launch this kernel at the same time.
  const cudaError_t status =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shape.shared_limit);
  if (status != cudaSuccess) return status;
  kernel<<<grid.blocks, shape.threads, shape.shared_bytes, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace

cudaError_t launch(const Grid<PairedDctJob<float>>& grid, const PairedShape& shape, cudaStream_t stream) {
  void (*kernel)(Grid<PairedDctJob<float>>) = paired_dct<float, AnyPlan>;
  int number = 0;
  math::for_each_common_plan([&](auto common) {
    if (++number == shape.common_plan) kernel = paired_dct<float, decltype(common)>;
  });
  return launch_paired(kernel, grid, shape, stream);
}

cudaError_t launch(const Grid<PairedDctJob<double>>& grid, const PairedShape& shape, cudaStream_t stream) {
  return launch_paired<double>(paired_dct<double, AnyPlan>, grid, shape, stream);
}

}  // namespace warpline::kernels
