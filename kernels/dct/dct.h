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

/// Computes types 2 and 3 through an FFT of the same length (Makhoul, "A fast cosine transform in one and two
/// dimensions", 1980), with two real lines as the parts of one complex line. A sine transform is the cosine
/// transform with every other sample negated and the coefficients reversed.
template <typename Real>
struct PairedDct {
  Fft<Real> fft;
  /// These are exp(-i pi k / 2N) times the scale, for k up to N / 2.
  const Complex<Real>* turns;
  bool is_type_3;
  bool is_sine;

  /// `read(n)` gives element n of both lines, and `check` may change it once it has arrived.
  template <typename V, typename Team, typename Read, typename Check>
  WARPLINE_PORTABLE void put(const FftRun<Real, V, Team>& run, Read&& read, Check&& check) const {
    run.visit_kind([&](auto kind) {
      is_type_3 ? put_coefficients(run, kind, read, check) : put_samples(run, kind, read, check);
    });
  }

  /// `write(n, value)` takes element n of both results.
  template <typename V, typename Team, typename Write>
  WARPLINE_PORTABLE void get(const FftRun<Real, V, Team>& run, Write&& write) const {
    run.visit_kind(
        [&](auto kind) { is_type_3 ? get_samples(run, kind, write) : get_coefficients(run, kind, write); });
  }

 private:
  /// Even samples go up from the front, odd ones down from the back.
  WARPLINE_PORTABLE int reordered(unsigned n) const { return n % 2 == 0 ? n / 2 : fft.length - 1 - n / 2; }
  WARPLINE_PORTABLE Real sign_of(unsigned n) const { return is_sine && n % 2 != 0 ? -1 : 1; }
  WARPLINE_PORTABLE int coefficient(int k) const { return is_sine ? fft.length - 1 - k : k; }
  WARPLINE_PORTABLE int mirrored(int k) const { return k == 0 ? 0 : fft.length - k; }

  template <typename V, typename Team, typename Kind, typename Read, typename Check>
  WARPLINE_PORTABLE void put_samples(const FftRun<Real, V, Team>& run, Kind kind, Read& read,
                                     Check& check) const {
    in_batches<8>(run.team, fft.length, read, [&](int n, const Complex<V>& unchecked) {
      const Complex<V> samples = check(unchecked);
      run.put(kind, reordered(n), {samples.re * sign_of(n), samples.im * sign_of(n)});
    });
  }

  template <typename V, typename Team, typename Kind, typename Write>
  WARPLINE_PORTABLE void get_coefficients(const FftRun<Real, V, Team>& run, Kind kind, Write& write) const {
    const auto fetch = [&](int k) {
      return coefficients_of(run.get(kind, k), run.get(kind, mirrored(k)), entry(turns, k));
    };
    in_batches<4>(run.team, fft.length / 2 + 1, fetch, [&](int k, const Mirrored<V>& values) {
      write(coefficient(k), values.low);
      if (mirrored(k) != k) write(coefficient(fft.length - k), values.high);
    });
  }

  template <typename V, typename Team, typename Kind, typename Read, typename Check>
  WARPLINE_PORTABLE void put_coefficients(const FftRun<Real, V, Team>& run, Kind kind, Read& read,
                                          Check& check) const {
    const auto fetch = [&](int k) {
      return Mirrored<V>{read(coefficient(k)), read(coefficient(mirrored(k)))};
    };
    in_batches<4>(run.team, fft.length / 2 + 1, fetch, [&](int k, const Mirrored<V>& values) {
      const Complex<V> low = check(values.low);
      const Complex<V> high = k == 0 ? Complex<V>{} : check(values.high);
      const Mirrored<V> spectrum = spectrum_of(low, high, entry(turns, k));
      run.put(kind, k, spectrum.low);
      if (mirrored(k) != k) run.put(kind, fft.length - k, spectrum.high);
    });
  }

  template <typename V, typename Team, typename Kind, typename Write>
  WARPLINE_PORTABLE void get_samples(const FftRun<Real, V, Team>& run, Kind kind, Write& write) const {
    in_batches<8>(
        run.team, fft.length, [&](int n) { return run.get(kind, reordered(n)); },
        [&](int n, const Complex<V>& value) {
          write(n, Complex<V>{value.re * sign_of(n), value.im * -sign_of(n)});
        });
  }
};

/// Computes any type as y[k] = Re(after[k] * FFT(before[n] * x[n])[k]), with zeros from the line's end up to
/// `period`.
struct GeneralDct {
  const Complex<double>* before;
  const Complex<double>* after;
  int period;
};

}  // namespace warpline::math
