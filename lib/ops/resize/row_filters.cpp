#include "ops/resize/row_filters.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "core/layout.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/resize/row_filters.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Filters any sample type through the shared arithmetic, which the compiler vectorises.
template <typename T, int kChannels>
class PlainFilters final : public RowFilters {
 public:
  PlainFilters(const AxisWeights& across, const AxisWeights& down)
      : across_(across.axis()), down_(down.axis()) {}

  int rows_at_once() const override { return 1; }

  void across(std::span<const std::uint8_t* const> sources, std::uint8_t* const* targets) override {
    const auto* source = reinterpret_cast<const T*>(sources[0]);
    auto* target = reinterpret_cast<T*>(targets[0]);
    for (int x = 0; x < across_.outputs; ++x) {
      math::resample_pixel<T, kChannels>(across_, x, source + across_.windows[x].first * kChannels, kChannels,
                                         target + x * kChannels);
    }
  }

  void down(int y, std::span<const std::uint8_t* const> window, std::uint8_t* target) override {
    constexpr int kBlock = 256;
    const auto* weights = down_.weights_of<typename math::WeightedSum<T>::Weight>(y);
    const int samples = across_.outputs * kChannels;
    for (int first = 0; first < samples; first += kBlock) {
      const int count = std::min(kBlock, samples - first);
      std::array<math::WeightedSum<T>, kBlock> sums;
      for (std::size_t tap = 0; tap < window.size(); ++tap) {
        const T* row = reinterpret_cast<const T*>(window[tap]) + first;
        for (int i = 0; i < count; ++i) sums[i].add(row[i], weights[tap]);
      }
      for (int i = 0; i < count; ++i) reinterpret_cast<T*>(target)[first + i] = sums[i].result();
    }
  }

 private:
  math::Axis across_;
  math::Axis down_;
};

#if HWY_TARGET != HWY_SCALAR

using Sums = hn::CappedTag<std::int32_t, RowFilters::kMostRows>;
using Words = hn::Repartition<std::int16_t, Sums>;
using Octets = hn::Repartition<std::uint8_t, Sums>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Sums()));

/// The weights of two adjacent taps, each split into two 16-bit parts for the multiply-add of pairs.
struct PairWeights {
  static constexpr int kLowBits = 12;

  std::int32_t low;
  std::int32_t high;

  /// Taps `tap` and `tap + 1`; one outside the window weighs nothing.
  static PairWeights of(const math::Axis& axis, int output, int tap) {
    const auto* weights = axis.weights_of<std::int32_t>(output);
    const std::int32_t first = tap >= 0 ? weights[tap] : 0;
    const std::int32_t second = tap + 1 < axis.windows[output].count ? weights[tap + 1] : 0;
    constexpr std::int32_t kMask = (1 << kLowBits) - 1;
    const auto pack = [](std::int32_t even, std::int32_t odd) { return (even & 0xFFFF) | (odd << 16); };
    return {pack(first & kMask, second & kMask), pack(first >> kLowBits, second >> kLowBits)};
  }
};

/// math::WeightedSum<uint8_t> in each lane, two taps at a time.
struct PairSum {
  // Some instruction sets spread a sum over both of its vectors; on x86 the second stays zero.
  hn::Vec<Sums> low[2];
  hn::Vec<Sums> high[2];

  // GCC compiles implicit constructors, std::array's among them, for the baseline instruction set.
  HWY_INLINE PairSum() { low[0] = low[1] = high[0] = high[1] = hn::Zero(Sums()); }

  HWY_INLINE void add(hn::Vec<Words> pairs, const PairWeights& weights) {
    const auto spread = [](std::int32_t part)
                            HWY_ATTR { return hn::BitCast(Words(), hn::Set(Sums(), part)); };
    low[0] = hn::ReorderWidenMulAccumulate(Sums(), pairs, spread(weights.low), low[0], low[1]);
    high[0] = hn::ReorderWidenMulAccumulate(Sums(), pairs, spread(weights.high), high[0], high[1]);
  }

  /// Rounded, not yet clamped.
  HWY_INLINE hn::Vec<Sums> result() const {
    const auto total =
        hn::Add(hn::ShiftLeft<PairWeights::kLowBits>(hn::RearrangeToOddPlusEven(high[0], high[1])),
                hn::RearrangeToOddPlusEven(low[0], low[1]));
    return hn::ShiftRight<math::kWeightBits>(hn::Add(total, hn::Set(Sums(), 1 << (math::kWeightBits - 1))));
  }
};

/// 8-bit samples. The pass across takes as many rows as a vector has lanes and lays them out as
/// [pair of pixels][row][channel], so that its inner loop has no shuffle and no idle lane.
template <int kChannels>
class PairedFilters final : public RowFilters {
 public:
  PairedFilters(const AxisWeights& across, const AxisWeights& down, Allocator& scratch)
      : across_(across.axis()),
        down_(down.axis()),
        first_pair_(across.reach().first / 2),
        end_pair_((across.reach().end() + 1) / 2),
        readable_bytes_(across.reach().end() * kChannels),
        memory_(
            scratch.allocate((end_pair_ - first_pair_) * kPairWords * sizeof(std::int16_t) + 2 * kRowSlack)),
        pairs_(memory_.as<std::int16_t>() + (-reinterpret_cast<std::uintptr_t>(memory_.data()) % 64) / 2) {
    across_weights_.reserve(static_cast<std::size_t>(across_.outputs) * (across_.taps / 2 + 1));
    for (int x = 0; x < across_.outputs; ++x) {
      const math::Window window = across_.windows[x];
      for (int tap = -(window.first % 2); tap < window.count; tap += 2)
        across_weights_.push_back(PairWeights::of(across_, x, tap));
    }
  }

  int rows_at_once() const override { return kLanes; }

  void across(std::span<const std::uint8_t* const> sources, std::uint8_t* const* targets) override {
    // Lanes beyond the last row repeat it.
    std::array<const std::uint8_t*, kLanes> from;
    std::array<std::uint8_t*, kLanes> to;
    for (std::size_t row = 0; row < kLanes; ++row) {
      from[row] = sources[std::min(row, sources.size() - 1)];
      to[row] = targets[std::min(row, sources.size() - 1)];
    }
    widen(from);
    const PairWeights* weights = across_weights_.data();
    const math::Axis axis = across_;
    for (int x = 0; x < axis.outputs; ++x) {
      const math::Window window = axis.windows[x];
      const std::int16_t* pairs = pairs_ + (window.first / 2 - first_pair_) * kPairWords;
      PairSum sums[kChannels];
      for (int left = (window.end() + 1) / 2 - window.first / 2; left > 0;
           --left, ++weights, pairs += kPairWords) {
        for (int v = 0; v < kChannels; ++v) sums[v].add(hn::Load(Words(), pairs + v * 2 * kLanes), *weights);
      }
      std::array<std::uint8_t, kLanes * kChannels + 1> pixels;
      const hn::Rebind<std::uint8_t, Sums> narrow;
      for (int v = 0; v < kChannels; ++v)
        hn::StoreU(hn::DemoteTo(narrow, sums[v].result()), narrow, &pixels[v * kLanes]);
      // Three bytes move as four; the next pixel, or the row's slack, takes the spare one.
      constexpr int kMove = std::bit_ceil(unsigned{kChannels});
      for (int row = 0; row < kLanes; ++row)
        std::memcpy(to[row] + x * kChannels, &pixels[row * kChannels], kMove);
    }
  }

  void down(int y, std::span<const std::uint8_t* const> window, std::uint8_t* target) override {
    down_weights_.clear();
    for (int tap = 0; tap < std::ssize(window); tap += 2)
      down_weights_.push_back(PairWeights::of(down_, y, tap));
    const int samples = across_.outputs * kChannels;
    const Octets octets;
    const auto zero = hn::Zero(octets);
    constexpr int kBlock = 4 * kLanes;
    for (int first = 0; first < samples; first += kBlock) {
      PairSum sums[4];
      for (std::size_t pair = 0; pair < down_weights_.size(); ++pair) {
        const auto upper = hn::LoadU(octets, window[2 * pair] + first);
        const auto lower = hn::LoadU(octets, window[std::min(2 * pair + 1, window.size() - 1)] + first);
        const auto front = hn::InterleaveLower(octets, upper, lower);
        const auto back = hn::InterleaveUpper(octets, upper, lower);
        sums[0].add(hn::BitCast(Words(), hn::InterleaveLower(octets, front, zero)), down_weights_[pair]);
        sums[1].add(hn::BitCast(Words(), hn::InterleaveUpper(octets, front, zero)), down_weights_[pair]);
        sums[2].add(hn::BitCast(Words(), hn::InterleaveLower(octets, back, zero)), down_weights_[pair]);
        sums[3].add(hn::BitCast(Words(), hn::InterleaveUpper(octets, back, zero)), down_weights_[pair]);
      }
      // Interleaving works within 16-byte blocks: sum q holds bytes 4q to 4q + 3 of each.
      std::array<std::uint8_t, kBlock> quarters;
      std::array<std::uint8_t, kBlock> ordered;
      const hn::Rebind<std::uint8_t, Sums> narrow;
      for (int q = 0; q < 4; ++q)
        hn::StoreU(hn::DemoteTo(narrow, sums[q].result()), narrow, &quarters[q * kLanes]);
      const bool whole = first + kBlock <= samples;
      std::uint8_t* out = whole ? target + first : ordered.data();
      for (int word = 0; word < kLanes; ++word)
        std::memcpy(out + 4 * word, &quarters[word % 4 * kLanes + word / 4 * 4], 4);
      if (!whole) std::memcpy(target + first, out, samples - first);
    }
  }

 private:
  static constexpr std::ptrdiff_t kPairWords = std::ptrdiff_t{2} * kLanes * kChannels;

  /// Each store is 16 bytes wide, and the next one overwrites what is beyond the pair.
  void widen(const std::array<const std::uint8_t*, kLanes> rows) const {
    const hn::Full128<std::uint8_t> block;
    std::array<std::uint8_t, 16> order;
    order.fill(0x80);
    for (int c = 0; c < kChannels; ++c) {
      order[4 * c] = c;
      order[4 * c + 2] = kChannels + c;
    }
    const auto shuffle = hn::LoadU(block, order.data());
    const auto store = [&](const std::uint8_t* pair, std::uint8_t* out) HWY_ATTR {
      hn::StoreU(hn::TableLookupBytesOr0(hn::LoadU(block, pair), shuffle), block, out);
    };
    auto* out = reinterpret_cast<std::uint8_t*>(pairs_);
    const std::ptrdiff_t readable = readable_bytes_;
    std::ptrdiff_t offset = std::ptrdiff_t{first_pair_} * 2 * kChannels;
    for (; offset + 16 <= readable; offset += 2 * kChannels) {
      for (int row = 0; row < kLanes; ++row, out += 4 * kChannels) store(rows[row] + offset, out);
    }
    for (; offset < readable; offset += 2 * kChannels) {
      for (int row = 0; row < kLanes; ++row, out += 4 * kChannels) {
        std::array<std::uint8_t, 16> tail{};
        std::memcpy(tail.data(), rows[row] + offset,
                    offset + 2 * kChannels <= readable ? 2 * kChannels : kChannels);
        store(tail.data(), out);
      }
    }
  }

  math::Axis across_;
  math::Axis down_;
  int first_pair_;
  int end_pair_;
  int readable_bytes_;
  Buffer memory_;
  std::int16_t* pairs_;
  std::vector<PairWeights> across_weights_;
  std::vector<PairWeights> down_weights_;
};

#endif

void make_filters(const Layout& input, const AxisWeights& across, const AxisWeights& down,
                  [[maybe_unused]] Allocator& scratch, std::unique_ptr<RowFilters>& filters) {
  math::visit_channels(pictures_of(input).channels, [&](auto channels) {
    math::visit_filtered_type(input.type, [&](auto type) {
      using T = typename decltype(type)::Type;
      constexpr int kChannels = decltype(channels)::kValue;
#if HWY_TARGET != HWY_SCALAR
      if constexpr (std::is_same_v<T, std::uint8_t>) {
        filters = std::make_unique<PairedFilters<kChannels>>(across, down, scratch);
      } else
#endif
      {
        filters = std::make_unique<PlainFilters<T, kChannels>>(across, down);
      }
    });
  });
}

const char* target_name() {
  return hwy::TargetName(HWY_TARGET);
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(make_filters);
HWY_EXPORT(target_name);

std::unique_ptr<RowFilters> make_row_filters(const Layout& input, const AxisWeights& across,
                                             const AxisWeights& down, Allocator& scratch) {
  std::unique_ptr<RowFilters> filters;
  HWY_DYNAMIC_DISPATCH(make_filters)(input, across, down, scratch, filters);
  return filters;
}

std::string simd_name() {
  return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace warpline
#endif
