#include "ops/resize/row_filters.h"

#include <algorithm>
#include <array>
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

  /// The result is rounded and clamped.
  HWY_INLINE hn::Vec<Sums> result() const {
    const auto total =
        hn::Add(hn::ShiftLeft<PairWeights::kLowBits>(hn::RearrangeToOddPlusEven(high[0], high[1])),
                hn::RearrangeToOddPlusEven(low[0], low[1]));
    const auto rounded =
        hn::ShiftRight<math::kWeightBits>(hn::Add(total, hn::Set(Sums(), 1 << (math::kWeightBits - 1))));
    return hn::Min(hn::Max(rounded, hn::Zero(Sums())), hn::Set(Sums(), 255));
  }
};

/// Returns four results as the bytes of each lane, with the first lowest.
HWY_INLINE hn::Vec<Sums> pack_bytes(hn::Vec<Sums> a, hn::Vec<Sums> b, hn::Vec<Sums> c, hn::Vec<Sums> d) {
  return hn::Or(hn::Or(a, hn::ShiftLeft<8>(b)), hn::Or(hn::ShiftLeft<16>(c), hn::ShiftLeft<24>(d)));
}

// Vectors shuffle cheaply within blocks of 16 bytes. So four vectors hold 16 bytes of each of kLanes rows,
// with row 4b + k in block b of vector k, and a transposition within the blocks gives each row a lane.

template <typename D>
HWY_INLINE hn::Vec<D> load_blocks(D bytes, const std::uint8_t* const* rows, std::ptrdiff_t offset) {
  if constexpr (hn::MaxLanes(D()) == 16) {
    return hn::LoadU(bytes, rows[0] + offset);
  } else {
    const hn::Half<D> half;
    return hn::Combine(bytes, load_blocks(half, rows + hn::MaxLanes(half) / 4, offset),
                       load_blocks(half, rows, offset));
  }
}

template <typename D>
HWY_INLINE void store_blocks(hn::Vec<D> blocks, D bytes, std::uint8_t* const* rows, std::ptrdiff_t offset) {
  if constexpr (hn::MaxLanes(D()) == 16) {
    hn::StoreU(blocks, bytes, rows[0] + offset);
  } else {
    const hn::Half<D> half;
    store_blocks(hn::LowerHalf(half, blocks), half, rows, offset);
    store_blocks(hn::UpperHalf(half, blocks), half, rows + hn::MaxLanes(half) / 4, offset);
  }
}

HWY_INLINE void transpose_in_blocks(hn::Vec<Sums> (&four)[4]) {
  const hn::Repartition<std::int64_t, Sums> wide;
  const hn::Vec<Sums> mixed[4] = {
      hn::InterleaveLower(Sums(), four[0], four[1]), hn::InterleaveLower(Sums(), four[2], four[3]),
      hn::InterleaveUpper(Sums(), four[0], four[1]), hn::InterleaveUpper(Sums(), four[2], four[3])};
  for (int i = 0; i < 4; i += 2) {
    const auto first = hn::BitCast(wide, mixed[i]);
    const auto second = hn::BitCast(wide, mixed[i + 1]);
    four[i] = hn::BitCast(Sums(), hn::InterleaveLower(wide, first, second));
    four[i + 1] = hn::BitCast(Sums(), hn::InterleaveUpper(wide, first, second));
  }
}

/// Filters 8-bit samples. The pass across takes as many rows as a vector has lanes and lays them out as
/// [pair of pixels][channel][row], so that its inner loop has no shuffle and no idle lane.
template <int kChannels>
class PairedFilters final : public RowFilters {
 public:
  PairedFilters(const AxisWeights& across, const AxisWeights& down, Allocator& scratch)
      : across_(across.axis()),
        down_(down.axis()),
        first_pair_(across.reach().first / 2),
        readable_bytes_(across.reach().end() * kChannels),
        memory_(scratch.allocate(
            (across.reach().count / 2 + 2 + kBlockPairs) * kPairWords * sizeof(std::int16_t) + 64)),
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
    Rows<const std::uint8_t> from;
    Rows<std::uint8_t> to;
    for (std::size_t row = 0; row < kLanes; ++row) {
      from[row] = sources[std::min(row, sources.size() - 1)];
      to[row] = targets[std::min(row, sources.size() - 1)];
    }
    const PairWeights* weights = across_weights_.data();
    const math::Axis axis = across_;
    alignas(64) Results results{};
    int widened = first_pair_;
    // The pairs are widened just before their use, and so are still in the nearest cache.
    for (int first = 0; first < axis.outputs; first += kRun) {
      const int count = std::min(kRun, axis.outputs - first);
      for (const int end = axis.windows[first + count - 1].end(); 2 * widened < end; widened += kBlockPairs)
        widen(from, widened);
      for (int x = 0; x < count; ++x) {
        const math::Window window = axis.windows[first + x];
        const std::int16_t* pairs = pairs_ + (window.first / 2 - first_pair_) * kPairWords;
        PairSum sums[kChannels];
        for (int left = (window.end() + 1) / 2 - window.first / 2; left > 0;
             --left, ++weights, pairs += kPairWords) {
          for (int c = 0; c < kChannels; ++c)
            sums[c].add(hn::Load(Words(), pairs + c * 2 * kLanes), *weights);
        }
        for (int c = 0; c < kChannels; ++c)
          hn::Store(sums[c].result(), Sums(), results[x * kChannels + c].data());
      }
      store(results, to, std::ptrdiff_t{first} * kChannels);
    }
  }

  void down(int y, std::span<const std::uint8_t* const> window, std::uint8_t* target) override {
    down_weights_.clear();
    for (int tap = 0; tap < std::ssize(window); tap += 2)
      down_weights_.push_back(PairWeights::of(down_, y, tap));
    const int samples = across_.outputs * kChannels;
    const Octets octets;
    const auto zero = hn::Zero(octets);
    // Interleaving works within blocks of 16 bytes, so sum q holds bytes 4q to 4q + 3 of each.
    alignas(16) static constexpr std::array<std::uint8_t, 16> kOrder = {0, 4, 8,  12, 1, 5, 9,  13,
                                                                        2, 6, 10, 14, 3, 7, 11, 15};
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
      const auto packed = pack_bytes(sums[0].result(), sums[1].result(), sums[2].result(), sums[3].result());
      std::array<std::uint8_t, kBlock> last;
      const bool is_whole = first + kBlock <= samples;
      hn::StoreU(hn::TableLookupBytes(hn::BitCast(octets, packed), hn::LoadDup128(octets, kOrder.data())),
                 octets, is_whole ? target + first : last.data());
      if (!is_whole) std::memcpy(target + first, last.data(), samples - first);
    }
  }

 private:
  static constexpr std::ptrdiff_t kPairWords = std::ptrdiff_t{2} * kLanes * kChannels;
  /// A block of 16 bytes holds this many pairs of pixels, in whole groups of four pixels.
  static constexpr int kBlockPairs = 4 / kChannels * 2;
  /// This many results of each row are stored together. The row's slack takes those beyond its end.
  static constexpr int kRun = 16;
  static_assert(kRun * kChannels <= kRowSlack);

  template <typename Byte>
  using Rows = std::array<Byte*, kLanes>;
  using Results = std::array<std::array<std::int32_t, kLanes>, std::size_t{kRun} * kChannels>;

  /// This order puts a channel's pixels 0, 2, 1 and 3 in each word, so that its even bytes are one pair and
  /// its odd bytes the next.
  alignas(16) static constexpr std::array<std::uint8_t, 16> kPlanarOrder = [] {
    std::array<std::uint8_t, 16> order{};
    for (int i = 0; i < 2 * kBlockPairs * kChannels; ++i)
      order[i] = (i / 4 / kChannels * 4 + i % 2 * 2 + i / 2 % 2) * kChannels + i / 4 % kChannels;
    return order;
  }();

  /// Lays out one block of each row, from the pair `first` on.
  HWY_INLINE void widen(const Rows<const std::uint8_t>& rows, int first) const {
    const std::ptrdiff_t offset = std::ptrdiff_t{first} * 2 * kChannels;
    std::int16_t* const pairs = pairs_ + (first - first_pair_) * kPairWords;
    if (offset + 16 <= readable_bytes_) return widen_blocks(rows, offset, pairs);
    std::array<std::array<std::uint8_t, 16>, kLanes> tails{};
    Rows<const std::uint8_t> copies;
    for (int row = 0; row < kLanes; ++row) {
      std::memcpy(tails[row].data(), rows[row] + offset, readable_bytes_ - offset);
      copies[row] = tails[row].data();
    }
    widen_blocks(copies, 0, pairs);
  }

  HWY_INLINE static void widen_blocks(const Rows<const std::uint8_t>& rows, std::ptrdiff_t offset,
                                      std::int16_t* pairs) {
    const auto order = hn::LoadDup128(Octets(), kPlanarOrder.data());
    hn::Vec<Sums> words[4];
    for (int k = 0; k < 4; ++k)
      words[k] = hn::BitCast(Sums(), hn::TableLookupBytes(load_blocks(Octets(), &rows[k], offset), order));
    transpose_in_blocks(words);
    const auto even_bytes = hn::Set(Sums(), 0x00FF00FF);
    for (int k = 0; k < kBlockPairs / 2 * kChannels; ++k) {
      std::int16_t* const own = pairs + k / kChannels * 2 * kPairWords + k % kChannels * 2 * kLanes;
      hn::Store(hn::BitCast(Words(), hn::And(words[k], even_bytes)), Words(), own);
      hn::Store(hn::BitCast(Words(), hn::And(hn::ShiftRight<8>(words[k]), even_bytes)), Words(),
                own + kPairWords);
    }
  }

  HWY_INLINE static void store(const Results& results, const Rows<std::uint8_t>& rows,
                               std::ptrdiff_t offset) {
    for (int first = 0; first < kRun * kChannels; first += 16) {
      hn::Vec<Sums> words[4];
      for (int k = 0; k < 4; ++k) {
        const auto at = [&](int i) HWY_ATTR { return hn::Load(Sums(), results[first + 4 * k + i].data()); };
        words[k] = pack_bytes(at(0), at(1), at(2), at(3));
      }
      transpose_in_blocks(words);
      for (int k = 0; k < 4; ++k)
        store_blocks(hn::BitCast(Octets(), words[k]), Octets(), &rows[k], offset + first);
    }
  }

  math::Axis across_;
  math::Axis down_;
  int first_pair_;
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
