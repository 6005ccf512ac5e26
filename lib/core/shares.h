#pragma once

#include <algorithm>
#include <cstdint>
#include <future>
#include <vector>

// Spreads one item's work over the threads that have no item of their own.

namespace warpline {

/// Starting a thread pays from about a quarter of a million elements.
inline int useful_threads(std::int64_t elements, int offered) {
  return static_cast<int>(std::clamp<std::int64_t>(elements >> 18, 1, offered));
}

/// Calls `work(share)` for each share at once, the first on this thread.
template <typename Work>
void run_shares(int shares, const Work& work) {
  std::vector<std::future<void>> helpers;
  for (int share = 1; share < shares; ++share) helpers.push_back(std::async([&work, share] { work(share); }));
  work(0);
  for (auto& helper : helpers) helper.get();
}

/// Deals [0, count) into at most `threads` runs, and calls `work(first, end)` for each at once.
template <typename Work>
void share_out(std::int64_t count, int threads, const Work& work) {
  const auto shares = static_cast<int>(std::clamp<std::int64_t>(count, 1, threads));
  const auto start_of = [&](int share) {
    return count / shares * share + std::min<std::int64_t>(share, count % shares);
  };
  run_shares(shares, [&](int share) { work(start_of(share), start_of(share + 1)); });
}

}  // namespace warpline
