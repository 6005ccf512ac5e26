#pragma once

#include <cstdint>
#include <vector>

#include "core/table_blob.h"
#include "kernels/fft/fft.h"

namespace warpline {

/// Keeps the positions of a convolution over four times the length within 31 bits.
inline constexpr std::int64_t kLongestFft = std::int64_t{1} << 27;

/// exp(-2 pi i numerator / denominator), reduced exactly, so that large arguments lose nothing.
math::Complex<double> turn(std::int64_t numerator, std::int64_t denominator);

/// Appends `table` rounded to Real, and returns its offset.
template <typename Real>
std::size_t append_rounded(TableBlob& blob, const std::vector<math::Complex<double>>& table) {
  std::vector<math::Complex<Real>> rounded;
  rounded.reserve(table.size());
  for (const auto& entry : table)
    rounded.push_back({static_cast<Real>(entry.re), static_cast<Real>(entry.im)});
  return blob.append(rounded);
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

/// The tables of a math::Fft. They are computed in double.
template <typename Real>
class FftTables {
 public:
  FftTables(int length, int largest_radix, TableBlob& blob);

  /// The transform, over the copy of the blob at `base`.
  math::Fft<Real> bind(const void* base) const;

 private:
  math::Fft<Real> sizes_{};
  std::size_t stages_ = 0;
  std::size_t butterflies_ = 0;
  std::size_t twiddles_ = 0;
  std::size_t input_positions_ = 0;
  std::size_t output_positions_ = 0;
  std::size_t chirp_ = 0;
  std::size_t filter_ = 0;
};

}  // namespace warpline
