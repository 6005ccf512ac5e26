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

struct FftStage {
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

template <typename Real>
struct Fft {
  int length;
  /// The smooth transform has this many points: `length`, or the length of the convolution.
  int points;
  /// The points take this much room, with padding.
  int slots;
  int stage_count;
  const FftStage* stages;
  const FftButterfly* butterflies;
  const Complex<Real>* twiddles;
  const int* input_positions;
  const int* output_positions;
  /// Bluestein's algorithm needs the chirp exp(-i pi n^2 / length), and by slot the scaled spectrum of its
  /// conjugate. Both are null for a smooth length.
  const Complex<Real>* chirp;
  const Complex<Real>* filter;

  WARPLINE_PORTABLE bool convolves() const { return chirp != nullptr; }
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
  for (int base = 0; base < end; base += kCount * team.step) {
    decltype(fetch(0)) fetched[kCount];
    const auto index = [&](int i) { return base + i * team.step + team.first; };
    for_each_count<0, kCount>([&](auto i) { fetched[i.kValue] = fetch(lesser(index(i.kValue), end - 1)); });
    for_each_count<0, kCount>([&](auto i) {
      if (index(i.kValue) < end) use(index(i.kValue), fetched[i.kValue]);
    });
  }
}

/// Multiplies x[j] by `table[(j - 1) * columns]`. A GPU has more arithmetic to spare than cache, so there
/// most twiddles are the product of two others.
template <bool kOnGpu, int kRadix, typename V, typename Real>
WARPLINE_PORTABLE void apply_twiddles(Complex<V> (&x)[kRadix], const Complex<Real>* table, int columns) {
  Complex<Real> powers[kRadix];
  for_each_count<1, kRadix>([&](auto power) {
    constexpr int kJ = decltype(power)::kValue;
    if constexpr (kOnGpu && kJ > 4 && kJ % 4 != 0) {
      powers[kJ] = powers[kJ % 4] * powers[kJ / 4 * 4];
    } else {
      powers[kJ] = entry(table, (kJ - 1) * columns);
    }
    x[kJ] = x[kJ] * powers[kJ];
  });
}

/// A team is the threads that share a transform. Each thread's share of any work is the items `first`, `first
/// + step`, and so on, and `sync` waits for the others. On the CPU a thread is its own team.
struct SoloTeam {
  static constexpr bool kOnGpu = false;
  static constexpr int first = 0;
  static constexpr int step = 1;
  /// Neighbouring slots lie this far apart.
  static constexpr int spacing = 1;

  WARPLINE_PORTABLE void sync() const {}
};

/// Does one thread's part in one transform: `put` the inputs, `run`, and `get` the outputs.
template <typename Real, typename V, typename Team>
struct FftRun {
  using Point = Complex<V>;

  static constexpr bool kOnGpu = Team::kOnGpu;

  const Fft<Real>& fft;
  Point* slots;
  Team team;

  WARPLINE_PORTABLE Point& slot(int position) const { return slots[position * team.spacing]; }

  /// Calls `visit(Count<1>{})` for a convolution, else `visit(Count<0>{})`: the tag for `put` and `get`.
  template <typename Visitor>
  WARPLINE_PORTABLE void visit_kind(Visitor&& visit) const {
    fft.convolves() ? visit(Count<1>{}) : visit(Count<0>{});
  }

  template <int kConvolves>
  WARPLINE_PORTABLE void put(Count<kConvolves> /*kind*/, int n, Point value) const {
    if constexpr (kConvolves != 0) value = value * entry(fft.chirp, n);
    slot(entry(fft.input_positions, n)) = value;
  }

  template <int kConvolves>
  WARPLINE_PORTABLE Point get(Count<kConvolves> /*kind*/, int k) const {
    if constexpr (kConvolves != 0) {
      return conjugate(slot(entry(fft.input_positions, k))) * entry(fft.chirp, k);
    } else {
      return slot(entry(fft.output_positions, k));
    }
  }

  WARPLINE_PORTABLE void run() const {
    if (fft.convolves()) {
      for (int n = fft.length + team.first; n < fft.points; n += team.step)
        slot(entry(fft.input_positions, n)) = Point{};
    }
    team.sync();
    run_stages<false>();
    if (!fft.convolves()) return;
    // An inverse transform is the conjugate of the forward transform of the conjugate.
    in_batches<6>(
        team, fft.slots, [&](int at) { return entry(fft.filter, at); },
        [&](int at, const Complex<Real>& gain) { slot(at) = conjugate(slot(at) * gain); });
    team.sync();
    run_stages<true>();
  }

 private:
  template <bool kTransposed>
  WARPLINE_PORTABLE void run_stages() const {
    for (int s = 0; s < fft.stage_count; ++s) {
      const FftStage stage = entry(fft.stages, kTransposed ? fft.stage_count - 1 - s : s);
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
    const int stride = stage.stride * team.spacing;
    for (int index = team.first; index < stage.butterflies; index += team.step) {
      const FftButterfly place = entry(fft.butterflies, stage.first_butterfly + index);
      Point* points = &slot(place.position);
      Point x[kRadix];
      for_each_count<0, kRadix>([&](auto j) { x[j.kValue] = points[j.kValue * stride]; });
      if (!kTransposed) butterfly<Real>(x);
      if (stage.twiddle_columns != 0)
        apply_twiddles<kOnGpu>(x, fft.twiddles + stage.first_twiddle + place.twiddle, stage.twiddle_columns);
      if (kTransposed) butterfly<Real>(x);
      for_each_count<0, kRadix>([&](auto j) { points[j.kValue * stride] = x[j.kValue]; });
    }
  }
};

}  // namespace warpline::math
