#include "ops/fft/fft_tables.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>

namespace warpline {
namespace {

using Radices = std::vector<int>;
using Complexes = std::vector<math::Complex<double>>;

bool has_only_factors(std::int64_t number, std::initializer_list<int> primes) {
  for (const int prime : primes) {
    while (number % prime == 0) number /= prime;
  }
  return number == 1;
}

/// Returns the most even of the ways to write `length` as `stages` falling radices of at most `bound`.
std::optional<Radices> factorise(std::int64_t length, int stages, int bound, int largest_radix) {
  if (stages == 0) return length == 1 ? std::optional(Radices()) : std::nullopt;
  for (int radix = 2; radix <= bound; ++radix) {
    if (length % radix != 0 || !math::is_radix(radix, largest_radix) ||
        std::pow(radix, stages) < static_cast<double>(length))
      continue;
    if (auto rest = factorise(length / radix, stages - 1, radix, largest_radix)) {
      rest->insert(rest->begin(), radix);
      return rest;
    }
  }
  return std::nullopt;
}

/// Each stage is a trip through memory, so the fewest win.
Radices smooth_radices(std::int64_t length, int largest_radix) {
  for (int stages = 0;; ++stages) {
    if (auto radices = factorise(length, stages, math::kLargestRadix, largest_radix)) return *radices;
  }
}

std::vector<int> strides_of(const Radices& radices) {
  std::vector<int> strides(radices.size(), 1);
  for (std::size_t s = radices.size(); s-- > 1;) strides[s - 1] = (strides[s] * radices[s]) | 1;
  return strides;
}

/// The position of each index, whose most significant digit is that of the first stage; or of the last.
std::vector<int> positions_of(const Radices& radices, bool first_is_most_significant) {
  const std::vector<int> strides = strides_of(radices);
  std::vector<int> positions = {0};
  for (std::size_t i = 0; i < radices.size(); ++i) {
    const std::size_t s = first_is_most_significant ? radices.size() - 1 - i : i;
    const std::size_t lower = positions.size();
    positions.resize(lower * radices[s]);
    for (std::size_t n = lower; n < positions.size(); ++n) positions[n] = positions[n - lower] + strides[s];
  }
  return positions;
}

/// Orders a stage's butterflies so that those of any 16 neighbouring threads lie in different banks of shared
/// memory, as far as there are some left for each bank.
void spread_over_banks(std::span<math::FftButterfly> butterflies) {
  constexpr int kBanks = 16;
  std::array<int, kBanks> taken{};
  std::vector<std::pair<int, math::FftButterfly>> ranked;
  for (const math::FftButterfly& butterfly : butterflies) {
    const int bank = butterfly.position % kBanks;
    ranked.emplace_back(taken.at(bank)++ * kBanks + bank, butterfly);
  }
  std::ranges::sort(ranked, {}, [](const auto& entry) { return entry.first; });
  std::ranges::transform(ranked, butterflies.begin(), [](const auto& entry) { return entry.second; });
}

}  // namespace

math::Complex<double> turn(std::int64_t numerator, std::int64_t denominator) {
  // The nearest quarter turn is taken out, and put back without arithmetic.
  const std::int64_t part = 4 * (numerator % denominator);
  const std::int64_t quarters = (part + denominator / 2) / denominator;
  const double angle = std::numbers::pi / 2 * static_cast<double>(part - quarters * denominator) /
                       static_cast<double>(denominator);
  math::Complex<double> result{std::cos(angle), -std::sin(angle)};
  for (std::int64_t i = 0; i < quarters; ++i) result = math::times_minus_i(result);
  return result;
}

bool is_smooth(int length) {
  return has_only_factors(length, {2, 3, 5, 7, 11, 13});
}

void append_twiddles(Complexes& twiddles, int radix, int span) {
  for (std::int64_t j = 1; j < radix; ++j) {
    for (int column = 0; column < span / radix; ++column) twiddles.push_back(turn(j * column, span));
  }
}

Complexes chirp_of(int length) {
  Complexes chirp(length);
  for (std::int64_t n = 0; n < length; ++n) chirp[n] = turn(n * n, 2 * std::int64_t{length});
  return chirp;
}

Complexes filter_of(const Complexes& chirp, int points) {
  const FftLayout layout(points, math::kLargestHostRadix);
  TableBlob blob;
  const FftTables<double> tables(layout, blob);
  const math::Fft<double> fft = tables.bind(blob.bytes().data());
  Complexes slots(fft.slots);
  for (int n = 0; n < std::ssize(chirp); ++n) {
    const math::Complex<double> tap{chirp[n].re / points, -chirp[n].im / points};
    slots[layout.input(n).slot] = slots[layout.input((points - n) % points).slot] = tap;
  }
  math::FftRun<double, double, math::SoloTeam>{fft, slots.data(), {}}.run();
  Complexes filter(points);
  for (int k = 0; k < points; ++k) filter[k] = slots[layout.output(k).slot];
  return filter;
}

Radices fft_radices(int length, int largest_radix) {
  if (is_smooth(length)) return smooth_radices(length, largest_radix);
  const std::int64_t least = 2 * std::int64_t{length} - 1;
  Radices best;
  std::int64_t best_cost = INT64_MAX;
  for (std::int64_t points = least; best.empty() || points <= least + std::min<std::int64_t>(least / 5, 4096);
       ++points) {
    if (!has_only_factors(points, {2, 3, 5, 7})) continue;
    Radices radices = smooth_radices(points, largest_radix);
    if (const std::int64_t cost = points * (std::ssize(radices) + 1); cost < best_cost) {
      best_cost = cost;
      best = std::move(radices);
    }
  }
  return best;
}

std::int64_t fft_slots(const Radices& radices) {
  return radices.empty() ? 1 : std::int64_t{radices[0]} * strides_of(radices)[0];
}

FftLayout::FftLayout(int length, int largest_radix)
    : is_for_gpu_(largest_radix == math::kLargestRadix),
      radices_(fft_radices(length, largest_radix)),
      inputs_(positions_of(radices_, true)),
      outputs_(positions_of(radices_, false)),
      chirp_(is_smooth(length) ? Complexes() : chirp_of(length)) {}

FftLayout::Port FftLayout::input(int n) const {
  return {inputs_[n], convolves() ? chirp_[n] : math::Complex<double>{1, 0}};
}

// The way back of a convolution is a forward transform too, which gives the inverse in reverse order.
FftLayout::Port FftLayout::output(int k) const {
  return convolves() ? Port{inputs_[k == 0 ? 0 : inputs_.size() - k], chirp_[k]} : Port{outputs_[k], {1, 0}};
}

template <typename Real>
FftTables<Real>::FftTables(const FftLayout& layout, TableBlob& blob) {
  const Radices& radices = layout.radices_;
  const std::vector<int> strides = strides_of(radices);
  const std::vector<int>& positions = layout.inputs_;
  const auto points = static_cast<int>(positions.size());
  sizes_ = {points, static_cast<int>(fft_slots(radices)), static_cast<int>(radices.size())};

  std::vector<math::FftStage> stages;
  std::vector<math::FftButterfly> butterflies;
  Complexes twiddles;
  for (int span = points; span > 1; span /= stages.back().radix) {
    const int radix = radices[stages.size()];
    const int columns = span / radix;
    stages.push_back({radix, points / radix, strides[stages.size()], columns > 1 ? columns : 0,
                      static_cast<int>(butterflies.size()), static_cast<int>(twiddles.size())});
    for (int start = 0; start < points; start += span) {
      for (int column = 0; column < columns; ++column)
        butterflies.push_back({positions[start + column], column});
    }
    const auto own = std::span(butterflies).last(points / radix);
    if (layout.is_for_gpu_) spread_over_banks(own);
    if (columns == 1) continue;
    const std::size_t first = twiddles.size();
    append_twiddles(twiddles, radix, span);
    if (!layout.is_for_gpu_ || span < points) continue;
    // The first stage has a column of twiddles for each butterfly, and neighbouring threads read neighbouring
    // ones.
    const Complexes natural = twiddles;
    for (int i = 0; i < columns; ++i) {
      for (std::size_t row = first; row < twiddles.size(); row += columns)
        twiddles[row + i] = natural[row + own[i].twiddle];
      own[i].twiddle = i;
    }
  }
  stages_ = blob.append(stages);
  butterflies_ = blob.append(butterflies);
  twiddles_ = append_rounded<Real>(blob, twiddles);
  if (!layout.convolves()) return;

  const Complexes filter = filter_of(layout.chirp_, points);
  Complexes by_slot(sizes_.slots);
  for (int k = 0; k < points; ++k) by_slot[layout.outputs_[k]] = filter[k];
  Complexes by_butterfly;
  for (int j = 0; j < stages.back().radix; ++j) {
    for (const math::FftButterfly& butterfly : std::span(butterflies).last(stages.back().butterflies))
      by_butterfly.push_back(by_slot[butterfly.position + j]);
  }
  filter_ = append_rounded<Real>(blob, by_butterfly);
}

template <typename Real>
math::Fft<Real> FftTables<Real>::bind(const void* base) const {
  math::Fft<Real> fft = sizes_;
  fft.stages = TableBlob::at<math::FftStage>(base, stages_);
  fft.butterflies = TableBlob::at<math::FftButterfly>(base, butterflies_);
  fft.twiddles = TableBlob::at<math::Complex<Real>>(base, twiddles_);
  if (filter_) fft.filter = TableBlob::at<math::Complex<Real>>(base, *filter_);
  return fft;
}

template class FftTables<float>;
template class FftTables<double>;

}  // namespace warpline
