#pragma once

#include "kernels/fft/butterfly.h"

// Computes a complex FFT of any length, in place, driven by tables from the host (ops/fft). Smooth lengths
// take mixed-radix stages by decimation in frequency. Any other is a convolution of a smooth length
// (Bluestein), which goes there by those stages and back by their transposes, so nothing is ever put in
// order.

namespace warpline::math {

inline constexpr int kLargestRadix = 16;
/// With only 16 vector registers, a CPU does better with more stages. The primes 11 and 13 are exempt.
inline constexpr int kLargestHostRadix = 8;

WARPLINE_PORTABLE constexpr bool is_radix(int radix, int largest) {
  return radix <= largest || radix == 11 || radix == 13;
}

struct alignas(8) FftButterfly {
  /// This is the slot of the butterfly's first point.
  int position;
  /// This is the butterfly's column in the stage's twiddles.
  int twiddle;
};

struct alignas(8) FftStage {
  int radix;
  int butterflies;
  /// A butterfly's points lie this far apart. Strides are padded to be odd, which spreads them over banks and
  /// cache sets.
  int stride;
  /// The twiddles are [radix - 1][twiddle_columns]. The last stage has none, and 0 here.
  int twiddle_columns;
  int first_butterfly;
  int first_twiddle;
};

/// `FftLayout` tells in which slots the inputs go and the outputs lie.
template <typename Real>
struct Fft {
  /// The smooth transform has this many points: the length, or that of the convolution.
  int points;
  /// The points take this much room, with padding.
  int slots;
  int stage_count;
  const FftStage* stages;
  const FftButterfly* butterflies;
  const Complex<Real>* twiddles;
  /// A convolution has the scaled spectrum of its chirp's conjugate, as [point][butterfly] of the last stage.
  /// It is null for a smooth length.
  const Complex<Real>* filter;
};

/// Reads an entry of a table, which on a GPU is in global memory.
template <typename T>
WARPLINE_PORTABLE T entry(const T* table, unsigned index) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(table));
#endif
  return table[index];
}

/// Gives `use` each of this thread's indices below `end` with its `fetch`. On a GPU several fetches go
/// first, so that their loads are in flight together.
template <int kAtOnce, typename Team, typename Fetch, typename Use>
WARPLINE_PORTABLE void in_batches(const Team& team, int end, Fetch&& fetch, Use&& use) {
  constexpr int kCount = Team::kOnGpu ? kAtOnce : 1;
  for (int base = team.first; base < end; base += kCount * team.step) {
    decltype(fetch(0)) fetched[kCount];
    const auto index = [&](int i) { return base + i * team.step; };
    for_each_count<0, kCount>([&](auto i) { fetched[i.kValue] = fetch(lesser(index(i.kValue), end - 1)); });
    for_each_count<0, kCount>([&](auto i) {
      if (i.kValue == 0 || index(i.kValue) < end) use(index(i.kValue), fetched[i.kValue]);
    });
  }
}

/// Holds the twiddles of a butterfly, of which that of point j is `table[(j - 1) * columns]`. A GPU has more
/// arithmetic to spare than cache, so there most of them are the product of two others.
template <bool kOnGpu, int kRadix, typename Real>
struct Twiddles {
  Complex<Real> powers[kRadix];

  WARPLINE_PORTABLE static constexpr bool is_product(int j) { return kOnGpu && j > 4 && j % 4 != 0; }

  WARPLINE_PORTABLE void load(const Complex<Real>* table, int columns) {
    for_each_count<1, kRadix>([&](auto power) {
      constexpr int kJ = decltype(power)::kValue;
      if constexpr (!is_product(kJ)) powers[kJ] = entry(table, (kJ - 1) * columns);
    });
  }

  template <typename V>
  WARPLINE_PORTABLE void apply(Complex<V> (&x)[kRadix]) const {
    for_each_count<1, kRadix>([&](auto power) {
      constexpr int kJ = decltype(power)::kValue;
      if constexpr (is_product(kJ)) {
        x[kJ] = x[kJ] * (powers[kJ % 4] * powers[kJ / 4 * 4]);
      } else {
        x[kJ] = x[kJ] * powers[kJ];
      }
    });
  }
};

template <bool kOnGpu, int kRadix, typename V, typename Real>
WARPLINE_PORTABLE void apply_twiddles(Complex<V> (&x)[kRadix], const Complex<Real>* table, int columns) {
  Twiddles<kOnGpu, kRadix, Real> twiddles;
  twiddles.load(table, columns);
  twiddles.apply(x);
}

/// A team is the threads that share a transform. Each thread's share of any work is the items `first`, `first
/// + step`, and so on, and `sync` waits for the others. On the CPU a thread is its own team.
struct SoloTeam {
  static constexpr bool kOnGpu = false;
  static constexpr int first = 0;
  static constexpr int step = 1;

  WARPLINE_PORTABLE void sync() const {}
};

/// Does one thread's part in the transform of the points in `slots`.
template <typename Real, typename V, typename Team>
struct FftRun {
  using Point = Complex<V>;

  static constexpr bool kOnGpu = Team::kOnGpu;

  const Fft<Real>& fft;
  Point* slots;
  Team team;

  /// Needs all the team's inputs, and returns when all the outputs are there.
  WARPLINE_PORTABLE void run() const { run_as(fft.filter != nullptr); }

  /// Does the same for a caller that knows whether this is a convolution.
  WARPLINE_PORTABLE void run_as(bool convolves) const {
    run_stages<false>(fft.stage_count - (convolves ? 1 : 0));
    if (convolves) run_stages<true>(fft.stage_count);
  }

 private:
  template <bool kTransposed>
  WARPLINE_PORTABLE void run_stages(int count) const {
    for (int s = 0; s < count; ++s) {
      const FftStage stage = entry(fft.stages, kTransposed ? count - 1 - s : s);
      for_each_count<2, kLargestRadix + 1>([&](auto radix) {
        constexpr int kRadix = decltype(radix)::kValue;
        if constexpr (is_radix(kRadix, kOnGpu ? kLargestRadix : kLargestHostRadix)) {
          if (stage.radix == kRadix) run_butterflies<kRadix, kTransposed>(stage);
        }
      });
      team.sync();
    }
  }

  template <int kRadix, bool kTransposed>
  WARPLINE_PORTABLE void run_butterflies(const FftStage& stage) const {
    // Where its registers allow, a GPU asks for the twiddles first, and they arrive during the butterfly.
    constexpr bool kLoadsEarly = kOnGpu && kRadix <= 12;
    const bool has_twiddles = stage.twiddle_columns != 0;
    // A large butterfly has no registers to spare for its addresses. So that a GPU's compiler works them out
    // at each use, the stride takes in the sign of a table's entry, which is 0.
    const auto stride_after = [&](int read) {
      return stage.stride + (kOnGpu && kRadix > 12 ? read >> 31 : 0);
    };
    for (int index = team.first; index < stage.butterflies; index += team.step) {
      const FftButterfly place = entry(fft.butterflies, stage.first_butterfly + index);
      const Complex<Real>* table = fft.twiddles + stage.first_twiddle + place.twiddle;
      Twiddles<kOnGpu, kRadix, Real> twiddles{};
      if (kLoadsEarly && has_twiddles) twiddles.load(table, stage.twiddle_columns);
      Point* points = slots + place.position;
      Point x[kRadix];
      const int stride_in = stride_after(place.position);
      for_each_count<0, kRadix>([&](auto j) { x[j.kValue] = points[j.kValue * stride_in]; });
      // A convolution's last stage, its filter and its first stage back take one trip through the slots.
      if (!kTransposed || !has_twiddles) butterfly<Real>(x);
      if (has_twiddles) {
        if (!kLoadsEarly) twiddles.load(table, stage.twiddle_columns);
        twiddles.apply(x);
      } else if (kTransposed) {
        for_each_count<0, kRadix>([&](auto j) {
          x[j.kValue] = x[j.kValue] * entry(fft.filter + index, j.kValue * stage.butterflies);
        });
      }
      if (kTransposed) butterfly<Real>(x);
      const int stride_out = stride_after(place.twiddle);
      for_each_count<0, kRadix>([&](auto j) { points[j.kValue * stride_out] = x[j.kValue]; });
    }
  }
};

}  // namespace warpline::math
