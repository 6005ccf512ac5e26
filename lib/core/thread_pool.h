#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

// Spreads one item's work over the threads that have no item of their own.

namespace warpline {

/// Returns how many of the `offered` threads are worth waking for so many elements.
int useful_threads(std::int64_t elements, int offered);

/// Calls `work(share)` for each share, on this thread and on the helper threads of a pool. A thread may take
/// several, so no share may wait for another. Rethrows the first exception, once all have ended.
void run_in_parallel(int shares, const std::function<void(int)>& work);

/// Splits [0, count) into at most `threads` ranges, and calls `work(first, end)` for all of them in parallel.
template <typename Work>
void parallel_for(std::int64_t count, int threads, const Work& work) {
  const auto shares = static_cast<int>(std::clamp<std::int64_t>(count, 1, threads));
  const auto start_of = [&](int share) {
    return count / shares * share + std::min<std::int64_t>(share, count % shares);
  };
  run_in_parallel(shares, [&](int share) { work(start_of(share), start_of(share + 1)); });
}

}  // namespace warpline
