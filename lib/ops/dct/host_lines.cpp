#include "ops/dct/host_lines.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "kernels/dct/line_peak.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/dct/host_lines.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "ops/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

using math::Complex;

/// Takes 2 * kLanes lines at a time: line i is lane i of the real parts, and line kLanes + i of the
/// imaginary.
template <typename Real, int kLanes>
class Bundle {
 public:
  explicit Bundle(const HostLines& work) : work_(work), lines_(work.part.lines), length_(lines_.length) {
    const auto& tables = work.part.transform->tables<PairedTables<Real, math::kLargestHostRadix>>();
    dct_ = tables.bind(tables.bytes().data());
    // The points are zeroed, since padding is computed on and must not hold denormals.
    memory_ = work.scratch.allocate((std::size_t{1} + length_ + dct_.fft.slots) * sizeof(Point));
    std::memset(memory_.data(), 0, memory_.size());
    points_ = reinterpret_cast<Point*>(memory_.data() +
                                       -reinterpret_cast<std::uintptr_t>(memory_.data()) % sizeof(Point));
  }

  void run_share() {
    const std::int64_t per_group = divide_up<std::int64_t>(lines_.per_group(), kLines);
    const std::int64_t bundles = lines_.groups * per_group;
    for (std::int64_t bundle = bundles * work_.share / work_.shares;
         bundle < bundles * (work_.share + 1) / work_.shares; ++bundle) {
      locate(bundle / per_group, bundle % per_group * kLines);
      work_.reads_bytes ? load(static_cast<const std::uint8_t*>(work_.source))
                        : load(static_cast<const Real*>(work_.source));
      transform();
      store(static_cast<Real*>(work_.destination));
    }
  }

 private:
  static constexpr int kLines = 2 * kLanes;
  /// Elements of a line that are moved together, so that the rows of a transposition stay in the cache.
  static constexpr int kRun = 64;
  using V = typename VectorOf<Real, kLanes>::Type;
  using Point = Complex<V>;

  Real* elements() const { return reinterpret_cast<Real*>(points_); }

  void locate(std::int64_t group, std::int64_t first) {
    count_ = static_cast<int>(std::min<std::int64_t>(kLines, lines_.per_group() - first));
    are_adjacent_ = first % lines_.inners + kLines <= lines_.inners;
    for (int i = 0; i < (are_adjacent_ ? 1 : count_); ++i) starts_[i] = lines_.start_of(group, first + i);
  }

  /// Calls `move(index in the bundle, index in the array)` for every element, in an order that suits the
  /// cache.
  template <typename Move>
  HWY_INLINE void for_each_element(const void* array, std::size_t element_bytes, Move move) const {
    const std::int64_t stride = lines_.inners;
    const std::int64_t length = length_;
    if (are_adjacent_) {
      constexpr int kAhead = 12;
      const std::int64_t start = starts_[0];
      for (std::int64_t n = 0; n < length; ++n) {
        const char* ahead = static_cast<const char*>(array) +
                            (start + std::min(n + kAhead, length - 1) * stride) * element_bytes;
        for (std::size_t at = 0; at < kLines * element_bytes; at += 64) __builtin_prefetch(ahead + at);
        for (int i = 0; i < kLines; ++i) move(n * kLines + i, start + n * stride + i);
      }
      return;
    }
    for (std::int64_t first = 0; first < length; first += kRun) {
      const std::int64_t end = std::min(first + kRun, length);
      for (int i = 0; i < count_; ++i) {
        const std::int64_t start = starts_[i];
#pragma GCC unroll 8
        for (std::int64_t n = first; n < end; ++n) move(n * kLines + i, start + n * stride);
      }
    }
  }

  /// Whether the bundle is whole, and each line is contiguous and has a multiple of 4 elements.
  bool is_tiled() const {
    return kLines % 4 == 0 && count_ == kLines && lines_.inners == 1 && length_ % 4 == 0;
  }

  /// Moves such lines into the bundle or out of it, by transposing 4x4 tiles in registers.
  template <bool kInwards, typename Element>
  HWY_INLINE void transpose_tiles(Element* array) const {
    using Four = typename VectorOf<Real, 4>::Type;
    Real* bundle = elements();
    for (std::int64_t first = 0; first < length_; first += kRun) {
      const std::int64_t end = std::min<std::int64_t>(first + kRun, length_);
      for (int i = 0; i + 4 <= kLines; i += 4) {
        const std::array<Element*, 4> rows = {array + starts_[i], array + starts_[i + 1],
                                              array + starts_[i + 2], array + starts_[i + 3]};
        for (std::int64_t n = first; n < end; n += 4) {
          Four in[4];
          for (int j = 0; j < 4; ++j)
            std::memcpy(&in[j], kInwards ? rows[j] + n : bundle + (n + j) * kLines + i, sizeof(Four));
          const Four low[2] = {__builtin_shufflevector(in[0], in[1], 0, 4, 1, 5),
                               __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5)};
          const Four high[2] = {__builtin_shufflevector(in[0], in[1], 2, 6, 3, 7),
                                __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7)};
          const Four out[4] = {__builtin_shufflevector(low[0], low[1], 0, 1, 4, 5),
                               __builtin_shufflevector(low[0], low[1], 2, 3, 6, 7),
                               __builtin_shufflevector(high[0], high[1], 0, 1, 4, 5),
                               __builtin_shufflevector(high[0], high[1], 2, 3, 6, 7)};
          for (int j = 0; j < 4; ++j) {
            if constexpr (kInwards) {
              std::memcpy(bundle + (n + j) * kLines + i, &out[j], sizeof(Four));
            } else {
              std::memcpy(rows[j] + n, &out[j], sizeof(Four));
            }
          }
        }
      }
    }
  }

  template <typename T>
  HWY_NOINLINE void load(const T* __restrict__ source) {
    if constexpr (std::is_same_v<T, Real>) {
      if (is_tiled()) return transpose_tiles<true>(source);
    }
    Real* __restrict__ to = elements();
    if (count_ < kLines) std::fill_n(to, std::int64_t{length_} * kLines, 0);
    for_each_element(source, sizeof(T),
                     [&](std::int64_t own, std::int64_t index) HWY_ATTR { to[own] = source[index]; });
  }

  HWY_NOINLINE void store(Real* __restrict__ destination) const {
    if (is_tiled()) return transpose_tiles<false>(destination);
    const Real* __restrict__ from = elements();
    for_each_element(destination, sizeof(Real),
                     [&](std::int64_t own, std::int64_t index) HWY_ATTR { destination[index] = from[own]; });
  }

  HWY_NOINLINE WARPLINE_FLATTEN void run_fft() const {
    const math::Fft<Real> fft = dct_.fft;
    math::FftRun<Real, V, math::SoloTeam>{fft, points_ + length_, {}}.run();
  }

  /// Finds the factors that bring each line's root mean square near 1, and those that undo them. It zeroes
  /// the lines that are not finite.
  HWY_NOINLINE WARPLINE_FLATTEN void find_factors(Point& in, Point& out) const {
    using Peak = math::LinePeak<Real>;
    Real* const samples = elements();
    const std::int64_t length = length_;
    const auto for_each_line = [](auto work) HWY_ATTR {
#pragma GCC unroll 1
      for (int i = 0; i < kLines; ++i) work(i);
    };
    std::array<typename Peak::Bits, kLines> peaks{};
    for (std::int64_t n = 0; n < length; ++n) {
      for_each_line(
          [&](int i) { peaks[i] = math::greater(peaks[i], Peak::of(samples[n * kLines + i]).bits); });
    }
    std::array<std::array<Real, kLines>, 2> factors;
    int spoilt = 0;
    for_each_line([&](int i) {
      factors[0][i] = Peak{peaks[i]}.factor_in();
      spoilt += peaks[i] >= Peak::kInfinity ? 1 : 0;
    });
    for (int i = 0; spoilt > 0 && i < kLines; ++i) {
      for (std::int64_t n = 0; factors[0][i] == 0 && n < length; ++n) samples[n * kLines + i] = 0;
    }
    // Once the greatest value is near 1, the squares cannot overflow. A sparse line is far below its peak.
    std::array<Real, kLines> squares{};
    for (std::int64_t n = 0; n < length; ++n) {
      for_each_line([&](int i) {
        const Real scaled = samples[n * kLines + i] * factors[0][i];
        squares[i] += scaled * scaled;
      });
    }
    const Real share = 1 / static_cast<Real>(length);
    for_each_line([&](int i) {
      const Peak greatest{peaks[i]};
      const Peak usual = greatest.times_root_of(squares[i] * share);
      factors[0][i] = usual.factor_in();
      factors[1][i] = usual.factor_out();
    });
    std::memcpy(&in, factors[0].data(), sizeof(in));
    std::memcpy(&out, factors[1].data(), sizeof(out));
  }

  HWY_NOINLINE WARPLINE_FLATTEN void transform() const {
    Point in;
    Point out;
    find_factors(in, out);
    // Local copies, which the stores cannot be taken to change.
    Point* points = points_;
    Point* slots = points + length_;
    const math::PairedDct<Real> dct = dct_;
    const math::SoloTeam team;
    dct.pad(team, slots);
    dct.put(
        team, slots, [points](int n) HWY_ATTR { return points[n]; },
        [in](const Point& value) HWY_ATTR {
          return Point{value.re * in.re, value.im * in.im};
        });
    run_fft();
    dct.get(team, slots,
            [points, out](int n, const Point& value) HWY_ATTR { points[n] = math::scaled_out(value, out); });
  }

  const HostLines& work_;
  math::Lines lines_;
  int length_;
  math::PairedDct<Real> dct_{};
  Buffer memory_;
  /// The lines, and after them the FFT's slots.
  Point* points_ = nullptr;
  std::array<std::int64_t, kLines> starts_{};
  int count_ = 0;
  bool are_adjacent_ = false;
};

template <typename Real>
void transform_as(const HostLines& work) {
  const math::Lines& lines = work.part.lines;
  if (lines.per_group() <= 2 || lines.length > HostLines::kLongestBundled)
    return Bundle<Real, 1>(work).run_share();
  Bundle<Real, kVectorLanes<Real>>(work).run_share();
}

void transform_lines(const HostLines& work) {
  work.is_f64 ? transform_as<double>(work) : transform_as<float>(work);
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(transform_lines);

void transform_on_host(const HostLines& work) {
  HWY_DYNAMIC_DISPATCH(transform_lines)(work);
}

}  // namespace warpline
#endif
