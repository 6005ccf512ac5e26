#pragma once

#include <cstdint>

#include "kernels/fft/fft.h"

namespace warpline::math {

/// Describes the lines of one length along one axis of a dense array. Line (group, outer, segment, inner)
/// starts at `first + ((group * outers + outer) * axis_length + segment * length) * inners + inner`. Lines of
/// different groups never share a transform, so a picture's result does not depend on its batch.
struct Lines {
  std::int64_t groups;
  std::int64_t outers;
  std::int64_t segments;
  std::int64_t inners;
  std::int64_t axis_length;
  std::int64_t first;
  int length;

  /// A row is a segment of an outer index: `inners` interleaved lines.
  WARPLINE_PORTABLE std::int64_t rows_per_group() const { return outers * segments; }
  WARPLINE_PORTABLE std::int64_t per_group() const { return rows_per_group() * inners; }

  template <typename Index>
  WARPLINE_PORTABLE std::int64_t start_of_row(std::int64_t group, Index row) const {
    const Index outer = segments == 1 ? row : row / static_cast<Index>(segments);
    return first + ((group * outers + outer) * axis_length + (row - outer * segments) * length) * inners;
  }

  WARPLINE_PORTABLE std::int64_t start_of(std::int64_t group, std::int64_t line) const {
    return start_of_row(group, line / inners) + line % inners;
  }
};

/// Names the slots of a frequency and of its mirror.
struct alignas(8) MirrorSlots {
  int low;
  int high;
};

template <typename Real>
struct alignas(16) MirrorFactors {
  Complex<Real> low;
  Complex<Real> high;
};

/// Computes a real transform of two lines, which go through one FFT as the parts of a complex line. Each
/// sample goes to a slot, with a factor. The spectrum of a real line is symmetric, so a frequency and its
/// mirror are enough to tell the lines apart, and give up to two coefficients of each. Type 3 is the
/// transpose of all that. The tables (ops/dct/line_transform.cpp) alone decide the type, the basis and the
/// scale.
template <typename Real>
struct PairedDct {
  Fft<Real> fft;
  int length;
  const int* sample_slots;
  /// This is null if all the factors are 1.
  const Complex<Real>* sample_factors;
  int mirrors;
  const MirrorSlots* mirror_slots;
  const MirrorFactors<Real>* mirror_factors;
  /// Mirror k gives coefficient k, and also coefficient `mirror_sum - k` if the line has that beyond k.
  int mirror_sum;
  /// The second of those coefficients is multiplied by this, which is 1 or -1.
  Real high_sign;
  /// The coefficients are counted from the line's end.
  bool is_reversed;
  bool is_transposed;

  /// Comes first, since the FFT may have more points than the line.
  template <typename V, typename Team>
  WARPLINE_PORTABLE void pad(const Team& team, Complex<V>* slots) const {
    if (fft.points == length) return;
    for (int at = team.first; at < fft.slots; at += team.step) slots[at] = Complex<V>{};
    team.sync();
  }

  /// Fills in the FFT's inputs. `read(n)` gives element n of both lines, and `check` may change it once it
  /// has arrived.
  template <typename V, typename Team, typename Read, typename Check>
  WARPLINE_PORTABLE void put(const Team& team, Complex<V>* slots, Read&& read, Check&& check) const {
    if (is_transposed) return put_coefficients(team, slots, read, check);
    if (sample_factors == nullptr) {
      return in_batches<10>(
          team, length,
          [&](int n) {
            return Sample<Complex<V>>{read(n), entry(sample_slots, n)};
          },
          [&](int /*n*/, const auto& sample) { slots[sample.slot] = check(sample.value); });
    }
    in_batches<6>(
        team, length,
        [&](int n) {
          return Sample<Complex<V>>{read(n), entry(sample_slots, n), entry(sample_factors, n)};
        },
        [&](int /*n*/, const auto& sample) { slots[sample.slot] = check(sample.value) * sample.factor; });
  }

  /// `write(n, value)` takes element n of both results.
  template <typename V, typename Team, typename Write>
  WARPLINE_PORTABLE void get(const Team& team, const Complex<V>* slots, Write&& write) const {
    if (!is_transposed) return get_coefficients(team, slots, write);
    if (sample_factors == nullptr) {
      return in_batches<10>(
          team, length, [&](int n) { return entry(sample_slots, n); },
          [&](int n, int slot) { write(n, slots[slot]); });
    }
    in_batches<6>(
        team, length,
        [&](int n) {
          return Sample<bool>{{}, entry(sample_slots, n), entry(sample_factors, n)};
        },
        [&](int n, const auto& sample) { write(n, slots[sample.slot] * sample.factor); });
  }

 private:
  template <typename Value>
  struct Sample {
    Value value;
    int slot;
    Complex<Real> factor;
  };

  template <typename Value>
  struct Mirror {
    Value low;
    Value high;
    MirrorSlots slots;
    MirrorFactors<Real> factors;
  };

  WARPLINE_PORTABLE int coefficient(int k) const { return is_reversed ? length - 1 - k : k; }

  template <typename V, typename Team, typename Write>
  WARPLINE_PORTABLE void get_coefficients(const Team& team, const Complex<V>* slots, Write& write) const {
    const auto fetch = [&](int k) {
      return Mirror<bool>{{}, {}, entry(mirror_slots, k), entry(mirror_factors, k)};
    };
    in_batches<5>(team, mirrors, fetch, [&](int k, const Mirror<bool>& mirror) {
      const Complex<V> low = slots[mirror.slots.low] * mirror.factors.low;
      const Complex<V> high = slots[mirror.slots.high] * mirror.factors.high;
      write(coefficient(k), low + high);
      const int other = mirror_sum - k;
      if (other > k && other < length)
        write(coefficient(other), Complex<V>{(high.im - low.im) * high_sign, (low.re - high.re) * high_sign});
    });
  }

  template <typename V, typename Team, typename Read, typename Check>
  WARPLINE_PORTABLE void put_coefficients(const Team& team, Complex<V>* slots, Read& read,
                                          Check& check) const {
    const auto fetch = [&](int k) {
      return Mirror<Complex<V>>{read(coefficient(k)), k == 0 ? Complex<V>{} : read(coefficient(length - k)),
                                entry(mirror_slots, k), entry(mirror_factors, k)};
    };
    in_batches<4>(team, mirrors, fetch, [&](int /*k*/, const Mirror<Complex<V>>& mirror) {
      const Complex<V> low = check(mirror.low);
      const Complex<V> turned = times_minus_i(check(mirror.high));
      slots[mirror.slots.low] = (low - turned) * mirror.factors.low;
      slots[mirror.slots.high] = (low + turned) * mirror.factors.high;
    });
  }
};

/// Computes any type as y[k] = Re(after[k] * FFT(before[n] * x[n])[k]), with zeros from the line's end up to
/// `period`. That is about four times the work of PairedDct, but suits any library's FFT.
struct GeneralDct {
  const Complex<double>* before;
  const Complex<double>* after;
  int period;
};

}  // namespace warpline::math
