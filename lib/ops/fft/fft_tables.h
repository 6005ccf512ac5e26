#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/table_blob.h"
#include "kernels/fft/fft.h"

namespace warpline {

/// Keeps the positions of a convolution over four times the length within 31 bits.
inline constexpr std::int64_t kLongestFft = std::int64_t{1} << 27;

/// exp(-2 pi i numerator / denominator), reduced exactly, so that large arguments lose nothing.
math::Complex<double> turn(std::int64_t numerator, std::int64_t denominator);

template <typename Real>
math::Complex<Real> rounded(const math::Complex<double>& number) {
  return {static_cast<Real>(number.re), static_cast<Real>(number.im)};
}

/// Appends `table` rounded to Real, and returns its offset.
template <typename Real>
std::size_t append_rounded(TableBlob& blob, const std::vector<math::Complex<double>>& table) {
  std::vector<math::Complex<Real>> entries(table.size());
  std::ranges::transform(table, entries.begin(), rounded<Real>);
  return blob.append(entries);
}

/// Whether an FFT of this length needs no convolution.
bool is_smooth(int length);

/// Appends the twiddles of a stage that splits `span` points by `radix`, as [radix - 1][span / radix].
void append_twiddles(std::vector<math::Complex<double>>& twiddles, int radix, int span);

/// Bluestein's chirp, and the filter that goes with it in a convolution over `points`, in natural order.
std::vector<math::Complex<double>> chirp_of(int length);
std::vector<math::Complex<double>> filter_of(const std::vector<math::Complex<double>>& chirp, int points);

/// The radices for a transform of `length`: its own if it is smooth, else those of its convolution.
std::vector<int> fft_radices(int length, int largest_radix);

/// The room, in points, that a transform with these radices takes.
std::int64_t fft_slots(const std::vector<int>& radices);

/// Tells how the inputs of a math::Fft reach its slots, and how its outputs are taken from them.
class FftLayout {
 public:
  /// A value is multiplied by `factor` on its way into the slot, or out of it.
  struct Port {
    int slot;
    math::Complex<double> factor;
  };

  FftLayout(int length, int largest_radix);

  /// Slots that take no input must hold 0.
  Port input(int n) const;
  Port output(int k) const;

  const std::vector<int>& radices() const { return radices_; }
  bool convolves() const { return !chirp_.empty(); }

 private:
  template <typename Real>
  friend class FftTables;

  bool is_for_gpu_;
  std::vector<int> radices_;
  /// These are the slots of the smooth transform's inputs, and of its outputs.
  std::vector<int> inputs_;
  std::vector<int> outputs_;
  std::vector<math::Complex<double>> chirp_;
};

/// The tables of a math::Fft. They are computed in double.
template <typename Real>
class FftTables {
 public:
  FftTables(const FftLayout& layout, TableBlob& blob);

  /// The transform, over the copy of the blob at `base`.
  math::Fft<Real> bind(const void* base) const;

 private:
  math::Fft<Real> sizes_{};
  std::size_t stages_ = 0;
  std::size_t butterflies_ = 0;
  std::size_t twiddles_ = 0;
  std::optional<std::size_t> filter_;
};

}  // namespace warpline
