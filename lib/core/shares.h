#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

// Spreads one item's work over the threads that have no item of their own.

namespace warpline {

/// How many of the `offered` threads pay for being woken.
int useful_threads(std::int64_t elements, int offered);

/// Calls `work(share)` for each share, on this thread and on helpers that outlive the call. A thread may take
/// several, so no share may wait for another. Rethrows the first exception, once all have ended.
void run_shares(int shares, const std::function<void(int)>& work);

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
