#pragma once

#include "kernels/dct/dct.h"

// This is types 2 and 3 of PairedDct for lengths known when compiling, in three stages. The first takes its
// points straight from the lines and the last gives the results from registers, so they cross shared memory
// twice and not four times.

namespace warpline::math {

/// Holds the values at a frequency k, and at its mirror, N - k.
template <typename V>
struct Mirrored {
  Complex<V> low;
  Complex<V> high;
};

/// Returns two lines' type 2 coefficients, from the spectrum of their reordered samples as one complex line.
template <typename V, typename Real>
WARPLINE_PORTABLE Mirrored<V> coefficients_of(const Complex<V>& low, const Complex<V>& high,
                                              const Complex<Real>& turn) {
  const Complex<V> a = (low + conjugate(high)) * turn;
  const Complex<V> b = times_minus_i(low - conjugate(high)) * turn;
  return {{a.re, b.re}, {-a.im, -b.im}};
}

/// Undoes `coefficients_of`, and returns the conjugate of that spectrum.
template <typename V, typename Real>
WARPLINE_PORTABLE Mirrored<V> spectrum_of(const Complex<V>& low, const Complex<V>& high,
                                          const Complex<Real>& turn) {
  const Complex<V> a = Complex<V>{low.re, high.re} * turn;
  const Complex<V> b = Complex<V>{low.im, high.im} * turn;
  return {a + times_minus_i(b), conjugate(a) + times_minus_i(conjugate(b))};
}

/// A plan describes an FFT of kFirst * kMiddle * kLast points, on which `kTeam` threads work. A convolution
/// serves any length up to half of that. A block has at most `kBlock` threads, which leaves each the
/// registers that it needs.
template <int kFirst, int kMiddle, int kLast, int kTeam, int kBlock, bool kConvolution = false>
struct FixedPlan {
  static_assert(kFirst % 2 == 0 && kLast % 2 == 0);
  static constexpr int kFirstRadix = kFirst;
  static constexpr int kMiddleRadix = kMiddle;
  static constexpr int kLastRadix = kLast;
  static constexpr int kTeamSize = kTeam;
  static constexpr int kMostThreads = kBlock;
  static constexpr bool kConvolves = kConvolution;

  static constexpr int kPoints = kFirst * kMiddle * kLast;
  /// The slots are [kFirst][kPitch]. An odd pitch spreads a column over the banks.
  static constexpr int kColumns = kMiddle * kLast;
  static constexpr int kPitch = kColumns + 1;
  static constexpr int kSlots = kFirst * kPitch;
};

/// Calls `visit(FixedPlan{})` for each plan: powers of two, the sides of video from 720p to 4K and of 12 MP
/// photos, and, in rising order, convolutions for lengths with a large prime factor.
template <typename Visitor>
void for_each_fixed_plan(Visitor&& visit) {
  visit(FixedPlan<16, 4, 8, 32, 1024>{});
  visit(FixedPlan<16, 8, 8, 64, 1024>{});
  visit(FixedPlan<16, 16, 8, 128, 1024>{});
  visit(FixedPlan<32, 16, 8, 128, 512>{});
  visit(FixedPlan<12, 10, 6, 60, 1024>{});
  visit(FixedPlan<16, 10, 8, 80, 1024>{});
  visit(FixedPlan<12, 15, 6, 90, 1024>{});
  visit(FixedPlan<16, 15, 8, 128, 1024>{});
  visit(FixedPlan<18, 15, 8, 144, 768>{});
  visit(FixedPlan<32, 15, 8, 128, 512>{});
  visit(FixedPlan<18, 21, 8, 192, 768>{});
  visit(FixedPlan<32, 21, 6, 128, 512>{});
  visit(FixedPlan<16, 8, 8, 64, 1024, true>{});
  visit(FixedPlan<16, 12, 8, 96, 1024, true>{});
  visit(FixedPlan<32, 8, 8, 64, 512, true>{});
  visit(FixedPlan<16, 16, 12, 192, 1024, true>{});
  visit(FixedPlan<16, 16, 16, 256, 1024, true>{});
  visit(FixedPlan<32, 16, 12, 192, 512, true>{});
}

struct FixedDct {
  int length;
  bool is_sine;
  /// The twiddles of the first and the middle stage are each laid out as [radix - 1][column].
  const Complex<float>* first_twiddles;
  const Complex<float>* middle_twiddles;
  /// These are exp(-i pi k / 2N) times the scale, for half of the points, but without the weight that the
  /// first coefficient may have.
  const Complex<float>* turns;
  float first_weight;
  /// A convolution has its chirp and its filter in natural order.
  const Complex<float>* chirp;
  const Complex<float>* filter;
};

/// Does one thread's part in the transform of a pair of lines. `Team` has `share<kCount>(work)`, which calls
/// `work(i)` for its items below kCount, and `sync()`. `Pair` has `read` and `write`, which take `(values,
/// backwards, place)` and move `values[j]` from or to element `place(j)` of both lines, counted from their
/// ends if `backwards`. Where `place` is signed, an element below 0 is read as 0, and not written. Its
/// `run_first_stage(team, stage)` calls `stage(team)`, which does all the reading, once or more, and waits
/// for the team.
template <typename Plan, typename Team, typename Pair>
struct FixedDctRun {
  using Point = Complex<float>;

  const FixedDct& dct;
  Point* slots;
  Team team;
  Pair& pair;

  WARPLINE_PORTABLE void type_2() const {
    if constexpr (Plan::kConvolves) {
      read_lines<kColumns>([&](int column) { chirp_samples(column); });
      convolve();
      team.template share<kColumns>([&](int column) { keep_spectrum(column); });
      team.sync();
      team.template share<kColumns>([&](int column) { write_kept_spectrum(column); });
    } else {
      read_lines<kColumns>([&](int thread) { read_samples(thread); });
      middle_stage<false>();
      team.template share<kRows / 2>([&](int row) { write_coefficients(row); });
    }
  }

  /// Without a convolution, type 3 is the stages of type 2, transposed.
  WARPLINE_PORTABLE void type_3() const {
    if constexpr (Plan::kConvolves) {
      read_lines<kColumns>([&](int column) { chirp_coefficients(column); });
      convolve();
      team.template share<kColumns>([&](int column) { write_convolved_samples(column); });
    } else {
      read_lines<kRows / 2>([&](int row) { read_coefficients(row); });
      middle_stage<true>();
      team.template share<kColumns>([&](int thread) { write_samples(thread); });
    }
  }

 private:
  static constexpr int kFirst = Plan::kFirstRadix;
  static constexpr int kMiddle = Plan::kMiddleRadix;
  static constexpr int kLast = Plan::kLastRadix;
  static constexpr int kPoints = Plan::kPoints;
  static constexpr int kColumns = Plan::kColumns;
  static constexpr int kPitch = Plan::kPitch;
  /// The last stage has this many butterflies. That of `row` has the frequencies row + i * kRows.
  static constexpr int kRows = kFirst * kMiddle;
  /// Only this many of a thread's points matter to a convolution. The rest go in as zeros, and are not wanted
  /// back.
  static constexpr int kLive = kFirst / 2;

  template <int kCount, typename Work>
  WARPLINE_PORTABLE static void unrolled(Work&& work) {
    for_each_count<0, kCount>([&](auto i) { work(decltype(i)::kValue); });
  }

  template <int kCount, typename Work>
  WARPLINE_PORTABLE void read_lines(Work&& work) const {
    pair.run_first_stage(team, [&](const Team& readers) { readers.template share<kCount>(work); });
  }

  WARPLINE_PORTABLE static Point scaled(Point a, float factor) { return {a.re * factor, a.im * factor}; }
  WARPLINE_PORTABLE Point* row_slots(unsigned row) const {
    return slots + row % kFirst * kPitch + row / kFirst * kLast;
  }

  WARPLINE_PORTABLE void end_first_stage(Point (&x)[kFirst], int column) const {
    apply_twiddles<true>(x, dct.first_twiddles + column, kColumns);
    unrolled<kFirst>([&](int j) { slots[column + j * kPitch] = x[j]; });
  }

  WARPLINE_PORTABLE void transposed_first_stage(Point (&x)[kFirst], int column) const {
    unrolled<kFirst>([&](int j) { x[j] = slots[column + j * kPitch]; });
    apply_twiddles<true>(x, dct.first_twiddles + column, kColumns);
    butterfly<float>(x);
  }

  template <bool kTransposed>
  WARPLINE_PORTABLE void middle_stage() const {
    team.template share<kFirst * kLast>([&](unsigned item) {
      Point* points = slots + item % kFirst * kPitch + item / kFirst;
      Point x[kMiddle];
      unrolled<kMiddle>([&](int j) { x[j] = points[j * kLast]; });
      if (!kTransposed) butterfly<float>(x);
      apply_twiddles<true>(x, dct.middle_twiddles + item / kFirst, kLast);
      if (kTransposed) butterfly<float>(x);
      unrolled<kMiddle>([&](int j) { points[j * kLast] = x[j]; });
    });
    team.sync();
  }

  // Makhoul's order puts neighbouring samples at opposite ends. So that neighbouring threads still move
  // neighbouring samples, an odd thread takes a column from the back, and meets its points in reverse.

  WARPLINE_PORTABLE static int column_of(unsigned thread) {
    return static_cast<int>(thread % 2 == 0 ? thread / 2 : kColumns - 1 - thread / 2);
  }

  WARPLINE_PORTABLE static int sample_of(int thread, int j) {
    return 2 * j < kFirst ? thread + 2 * j * kColumns : 2 * kPoints - 1 - thread - 2 * j * kColumns;
  }

  WARPLINE_PORTABLE static void reverse_if_odd(Point (&x)[kFirst], int thread) {
    unrolled<kFirst / 2>([&](int j) {
      const Point front = x[j];
      const Point back = x[kFirst - 1 - j];
      x[j] = thread % 2 == 0 ? front : back;
      x[kFirst - 1 - j] = thread % 2 == 0 ? back : front;
    });
  }

  WARPLINE_PORTABLE void negate_odd_samples(Point (&x)[kFirst]) const {
    if (dct.is_sine) unrolled<kFirst / 2>([&](int j) { x[kFirst / 2 + j] = scaled(x[kFirst / 2 + j], -1); });
  }

  WARPLINE_PORTABLE void read_samples(int thread) const {
    Point x[kFirst];
    pair.read(x, false, [&](int j) { return static_cast<unsigned>(sample_of(thread, j)); });
    reverse_if_odd(x, thread);
    negate_odd_samples(x);
    butterfly<float>(x);
    end_first_stage(x, column_of(thread));
  }

  WARPLINE_PORTABLE void write_samples(int thread) const {
    Point x[kFirst];
    transposed_first_stage(x, column_of(thread));
    unrolled<kFirst>([&](int j) { x[j] = conjugate(x[j]); });
    negate_odd_samples(x);
    reverse_if_odd(x, thread);
    pair.write(x, false, [&](int j) { return static_cast<unsigned>(sample_of(thread, j)); });
  }

  /// Lists the kLast frequencies k that a thread joins with their mirrors, kPoints - k: those of its row,
  /// whose mirrors are all in one other row. Rows 0 and kRows / 2 mirror themselves, so thread 0 takes half
  /// of each, and has the middle frequency in place of the mirror of 0.
  struct Mirrors {
    int row;

    WARPLINE_PORTABLE int other_row() const { return row == 0 ? kRows / 2 : kRows - row; }
    WARPLINE_PORTABLE int base(int i) const { return 2 * i >= kLast && row == 0 ? kRows / 2 : row; }
    /// Returns the thread's frequencies for j below kLast, and their mirrors from there on.
    WARPLINE_PORTABLE int frequency(int j) const {
      const int k = base(j % kLast) + j % kLast * kRows;
      return j < kLast ? k : j == kLast && row == 0 ? kPoints / 2 : kPoints - k;
    }
    /// Returns where thread 0 has `frequency(j)` among the points of its two rows; other threads have it at
    /// `usual_place`.
    WARPLINE_PORTABLE static constexpr int first_place(int j) {
      if (j < kLast) return 2 * j < kLast ? j : kLast + j;
      return j == kLast ? kLast / 2 : 2 * j < 3 * kLast ? 2 * kLast - j : usual_place(j);
    }
    WARPLINE_PORTABLE static constexpr int usual_place(int j) { return j < kLast ? j : 3 * kLast - 1 - j; }
  };

  /// Calls `join(i, turn)` for each of the thread's frequencies.
  template <typename Join>
  WARPLINE_PORTABLE void for_each_turn(const Mirrors& mirrors, Join&& join) const {
    const Point bases[2] = {entry(dct.turns, mirrors.base(0)), entry(dct.turns, mirrors.base(kLast - 1))};
    for_each_count<0, kLast>([&](auto count) {
      constexpr int kI = decltype(count)::kValue;
      join(kI, rotated<float, kI, 4 * kLast>(bases[2 * kI / kLast]));
    });
  }

  WARPLINE_PORTABLE void write_coefficients(int row) const {
    const Mirrors mirrors{row};
    Point z[2][kLast];
    unrolled<2>([&](int half) {
      const Point* points = row_slots(half == 0 ? row : mirrors.other_row());
      unrolled<kLast>([&](int i) { z[half][i] = points[i]; });
      butterfly<float>(z[half]);
    });
    Point x[2 * kLast];
    unrolled<2 * kLast>([&](int j) {
      const Point first = z[Mirrors::first_place(j) / kLast][Mirrors::first_place(j) % kLast];
      const Point usual = z[Mirrors::usual_place(j) / kLast][Mirrors::usual_place(j) % kLast];
      x[j] = row == 0 ? first : usual;
    });
    for_each_turn(mirrors, [&](int i, Point turn) {
      Mirrored<float> both = coefficients_of(x[i], x[kLast + i], turn);
      if (i == 0 && row == 0)
        both = {scaled(x[0], 2 * turn.re * dct.first_weight), scaled(x[kLast], turn.re * kRootOfTwo)};
      x[i] = both.low;
      x[kLast + i] = both.high;
    });
    pair.write(x, dct.is_sine, [&](int j) { return static_cast<unsigned>(mirrors.frequency(j)); });
  }

  WARPLINE_PORTABLE void read_coefficients(int row) const {
    const Mirrors mirrors{row};
    Point x[2 * kLast];
    pair.read(x, dct.is_sine, [&](int j) { return static_cast<unsigned>(mirrors.frequency(j)); });
    for_each_turn(mirrors, [&](int i, Point turn) {
      Mirrored<float> both = spectrum_of(x[i], x[kLast + i], turn);
      if (i == 0 && row == 0) {
        both = {scaled(conjugate(x[0]), turn.re * dct.first_weight),
                scaled(conjugate(x[kLast]), turn.re * kRootOfTwo)};
      }
      x[i] = both.low;
      x[kLast + i] = both.high;
    });
    Point first[2 * kLast];
    Point usual[2 * kLast];
    unrolled<2 * kLast>(
        [&](int j) { first[Mirrors::first_place(j)] = usual[Mirrors::usual_place(j)] = x[j]; });
    unrolled<2>([&](int half) {
      Point z[kLast];
      unrolled<kLast>([&](int i) {
        const Point if_first = first[half * kLast + i];
        const Point if_usual = usual[half * kLast + i];
        z[i] = row == 0 ? if_first : if_usual;
      });
      butterfly<float>(z);
      Point* points = row_slots(half == 0 ? row : mirrors.other_row());
      unrolled<kLast>([&](int i) { points[i] = z[i]; });
    });
  }

  // A convolution's thread has the points column + j * kColumns.

  /// Returns the numbers of the samples at those points in Makhoul's order, which are negative beyond the
  /// line.
  WARPLINE_PORTABLE auto samples_of(int column) const {
    return [column, length = dct.length](int j) {
      const int m = column + j * kColumns;
      return lesser(2 * m, 2 * (length - m) - 1);
    };
  }
  WARPLINE_PORTABLE float sign_at(int m) const { return dct.is_sine && 2 * m >= dct.length ? -1 : 1; }

  /// The chirp is 0 beyond the line. With its upper half 0, a butterfly is two of half the size.
  WARPLINE_PORTABLE void start_convolution(Point (&even)[kLive], int column) const {
    Point odd[kLive];
    for_each_count<0, kLive>([&](auto count) {
      constexpr int kJ = decltype(count)::kValue;
      even[kJ] = even[kJ] * entry(dct.chirp + column, kJ * kColumns);
      odd[kJ] = rotated<float, kJ, kFirst>(even[kJ]);
    });
    butterfly<float>(even);
    butterfly<float>(odd);
    Point x[kFirst];
    unrolled<kFirst>([&](int j) { x[j] = j % 2 == 0 ? even[j / 2] : odd[j / 2]; });
    end_first_stage(x, column);
  }

  WARPLINE_PORTABLE void convolve() const {
    middle_stage<false>();
    team.template share<kRows>([&](int row) {
      Point* points = row_slots(row);
      Point z[kLast];
      unrolled<kLast>([&](int i) { z[i] = points[i]; });
      butterfly<float>(z);
      unrolled<kLast>([&](int i) { z[i] = conjugate(z[i] * entry(dct.filter + row, i * kRows)); });
      butterfly<float>(z);
      unrolled<kLast>([&](int i) { points[i] = z[i]; });
    });
    team.sync();
    middle_stage<true>();
  }

  WARPLINE_PORTABLE void end_convolution(Point (&live)[kLive], int column) const {
    Point x[kFirst];
    transposed_first_stage(x, column);
    unrolled<kLive>([&](int j) { live[j] = conjugate(x[j]) * entry(dct.chirp + column, j * kColumns); });
  }

  WARPLINE_PORTABLE void chirp_samples(int column) const {
    Point x[kLive];
    pair.read(x, false, samples_of(column));
    if (dct.is_sine) unrolled<kLive>([&](int j) { x[j] = scaled(x[j], sign_at(column + j * kColumns)); });
    start_convolution(x, column);
  }

  WARPLINE_PORTABLE void keep_spectrum(int column) const {
    Point z[kLive];
    end_convolution(z, column);
    unrolled<kLive>([&](int j) { slots[column + j * kPitch] = z[j]; });
  }

  WARPLINE_PORTABLE void write_kept_spectrum(int column) const {
    // Half of the live points reach the middle of every line but the longest, which is no convolution.
    constexpr int kHalf = kLive / 2;
    Point x[kLive];
    unrolled<kHalf>([&](int j) {
      const int k = column + j * kColumns;
      const unsigned mirror = k == 0 ? 0 : greater(dct.length - k, 0);
      const Mirrored<float> both =
          coefficients_of(slots[column + j * kPitch], slots[mirror + mirror / kColumns], entry(dct.turns, k));
      x[j] = k == 0 ? scaled(both.low, dct.first_weight) : both.low;
      x[kHalf + j] = both.high;
    });
    pair.write(x, dct.is_sine, [&, length = dct.length](int j) {
      const int k = column + j % kHalf * kColumns;
      if (j < kHalf) return 2 * k <= length ? k : -1;
      return k > 0 && 2 * k < length ? length - k : -1;
    });
  }

  WARPLINE_PORTABLE void chirp_coefficients(int column) const {
    Point both[kFirst];
    pair.read(both, dct.is_sine, [&](int j) {
      const int k = column + j % kLive * kColumns;
      if (j < kLive) return k < dct.length ? k : -1;
      return k > 0 ? dct.length - k : -1;
    });
    if (column == 0) both[0] = scaled(both[0], dct.first_weight);
    Point x[kLive];
    unrolled<kLive>([&](int j) {
      x[j] = spectrum_of(both[j], both[kLive + j], entry(dct.turns + column, j * kColumns)).low;
    });
    start_convolution(x, column);
  }

  WARPLINE_PORTABLE void write_convolved_samples(int column) const {
    Point x[kLive];
    end_convolution(x, column);
    unrolled<kLive>([&](int j) { x[j] = scaled(conjugate(x[j]), sign_at(column + j * kColumns)); });
    pair.write(x, false, samples_of(column));
  }

  static constexpr float kRootOfTwo = 2 * kCosine<float, 1, 8>;
};

}  // namespace warpline::math
