#include "ops/audit/near_hashes.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/thread_pool.h"

// This is multi-index hashing (Norouzi, Punjani and Fleet, 2012). The 64 bits are dealt out to a few keys,
// each with a radius. If the radii plus one each add up to more than `bits`, two near hashes are within its
// radius in one key at least, so only those buckets need be searched.

// Highway compiles the rest of this file once for each instruction set, for the sake of `popcnt`.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/audit/near_hashes.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

/// Lowers `first[i]`, for each of the `count` hashes in `own`, to the place of a near one among the others.
/// Their `places` ascend, up to one that is above all.
void lower_to_near(const std::uint64_t* own, std::uint32_t* first, std::size_t count,
                   const std::uint64_t* others, const std::uint32_t* places, int bits) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t hash = own[i];
    const std::uint32_t known = first[i];
    std::size_t other = 0;
    while (places[other] < known && __builtin_popcountll(hash ^ others[other]) > bits) ++other;
    first[i] = std::min(known, places[other]);
  }
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(lower_to_near);

namespace {

/// It ends each bucket.
constexpr std::uint32_t kNoPlace = UINT32_MAX;

/// Key `number` of `keys` has every `keys`th bit, since neighbouring bits of a pHash often agree.
struct Key {
  int number;
  int keys;

  int width() const { return (64 - number + keys - 1) / keys; }
  /// It is negative for a key that need not be searched.
  int radius(int bits) const { return (bits + keys - number) / keys - 1; }
  std::uint32_t of(std::uint64_t hash) const {
    std::uint32_t key = 0;
    for (int bit = number; bit < 64; bit += keys)
      key = key << 1U | static_cast<std::uint32_t>(hash >> bit & 1U);
    return key;
  }
};

/// Estimates the time to look one hash up among `count`, in comparisons.
double lookup_cost(int keys, int bits, std::size_t count) {
  constexpr double kBucketCost = 16;
  double cost = 0;
  for (Key key{0, keys}; key.number < keys && key.radius(bits) >= 0; ++key.number) {
    const double per_bucket = std::ldexp(static_cast<double>(count), -key.width());
    cost += kBucketCost / per_bucket;
    double buckets = 1;
    for (int flipped = 0; flipped <= key.radius(bits); ++flipped) {
      cost += buckets * (kBucketCost + per_bucket / 2);
      buckets *= static_cast<double>(key.width() - flipped) / (flipped + 1);
    }
  }
  return cost;
}

/// Calls `work(first, end)` for short stretches of [0, count), whose costs may differ widely.
template <typename Work>
void share_out(std::size_t count, int threads, const Work& work) {
  constexpr std::size_t kStretch = 64;
  std::atomic<std::size_t> next = 0;
  run_in_parallel(count > kStretch ? threads : 1, [&](int /*share*/) {
    for (std::size_t first = next.fetch_add(kStretch); first < count; first = next.fetch_add(kStretch))
      work(first, std::min(first + kStretch, count));
  });
}

/// Lowers `first` by the hashes from `scanned` on that one key finds.
void search_by(Key key, std::span<const std::uint64_t> hashes, std::size_t scanned, int bits, int threads,
               std::span<std::uint32_t> first) {
  const std::size_t buckets = std::size_t{1} << key.width();
  std::vector<std::uint32_t> flips;
  for (std::uint32_t flip = 0; flip < buckets; ++flip) {
    if (std::popcount(flip) <= key.radius(bits)) flips.push_back(flip);
  }
  std::vector<std::size_t> starts(buckets + 1, 1);
  for (const std::uint64_t hash : hashes.subspan(scanned)) ++starts[key.of(hash)];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
  std::vector<std::uint64_t> sorted(starts.back());
  std::vector<std::uint32_t> places(starts.back(), kNoPlace);
  std::vector<std::size_t> ends = starts;
  for (std::size_t i = scanned; i < hashes.size(); ++i) {
    const std::size_t at = ends[key.of(hashes[i])]++;
    sorted[at] = hashes[i];
    places[at] = static_cast<std::uint32_t>(i);
  }

  share_out(buckets, threads, [&](std::size_t bucket, std::size_t end) {
    std::vector<std::uint64_t> own;
    std::vector<std::uint32_t> own_places;
    std::vector<std::uint32_t> found;
    for (; bucket < end; ++bucket) {
      own.clear();
      own_places.clear();
      found.clear();
      for (std::size_t at = starts[bucket]; at < ends[bucket]; ++at) {
        if (first[places[at]] <= scanned) continue;
        own.push_back(sorted[at]);
        own_places.push_back(places[at]);
        found.push_back(first[places[at]]);
      }
      if (own.empty()) continue;
      for (const std::uint32_t flip : flips) {
        const std::size_t start = starts[bucket ^ flip];
        HWY_DYNAMIC_DISPATCH(lower_to_near)
        (own.data(), found.data(), own.size(), &sorted[start], &places[start], bits);
      }
      for (std::size_t i = 0; i < own.size(); ++i) first[own_places[i]] = found[i];
    }
  });
}

std::vector<std::uint32_t> first_near_distinct(std::span<const std::uint64_t> hashes, int bits, int threads) {
  std::vector<std::uint32_t> first(hashes.size());
  std::iota(first.begin(), first.end(), 0);
  if (bits == 0 || hashes.empty()) return first;
  constexpr std::array kKeyCounts = {3, 4, 5, 6};
  const int keys =
      std::ranges::min(kKeyCounts, {}, [&](int count) { return lookup_cost(count, bits, hashes.size()); });

  // With many bits nearly every hash is near one of the earliest, so those are simply scanned first.
  const auto scanned = static_cast<std::size_t>(
      std::min(lookup_cost(keys, bits, hashes.size()) / 4, static_cast<double>(hashes.size())));
  std::vector<std::uint32_t> places(first.begin(), first.begin() + static_cast<std::ptrdiff_t>(scanned));
  places.push_back(kNoPlace);
  share_out(hashes.size(), threads, [&](std::size_t start, std::size_t end) {
    HWY_DYNAMIC_DISPATCH(lower_to_near)
    (&hashes[start], &first[start], end - start, hashes.data(), places.data(), bits);
  });
  for (Key key{0, keys}; scanned < hashes.size() && key.number < keys && key.radius(bits) >= 0; ++key.number)
    search_by(key, hashes, scanned, bits, threads, first);
  return first;
}

}  // namespace

std::vector<std::uint32_t> first_near_hashes(std::span<const std::uint64_t> hashes, int bits, int threads) {
  // Equal hashes, as blank pictures have, are searched for once.
  std::vector<std::pair<std::uint64_t, std::uint32_t>> by_value(hashes.size());
  for (std::size_t i = 0; i < hashes.size(); ++i) by_value[i] = {hashes[i], static_cast<std::uint32_t>(i)};
  std::ranges::sort(by_value);
  std::vector<std::uint32_t> first(hashes.size());
  for (std::size_t i = 0; i < by_value.size(); ++i) {
    const bool is_repeated = i > 0 && by_value[i].first == by_value[i - 1].first;
    first[by_value[i].second] = is_repeated ? first[by_value[i - 1].second] : by_value[i].second;
  }
  std::vector<std::uint64_t> distinct;
  std::vector<std::uint32_t> places;
  for (std::uint32_t i = 0; i < first.size(); ++i) {
    if (first[i] != i) continue;
    distinct.push_back(hashes[i]);
    places.push_back(i);
  }

  const std::vector<std::uint32_t> near = first_near_distinct(distinct, bits, threads);
  std::size_t next = 0;
  for (std::uint32_t i = 0; i < first.size(); ++i)
    first[i] = first[i] == i ? places[near[next++]] : first[first[i]];
  return first;
}

}  // namespace warpline
#endif
