#pragma once

#include <cstdint>

#include "core/thread_pool.h"

namespace warpline {

/// Divides `count` items, which have `pixels` together, among the threads.
template <typename Work>
void share_items(int count, std::int64_t pixels, int threads, const Work& work) {
  parallel_for(count, useful_threads(pixels, threads), [&](std::int64_t first, std::int64_t end) {
    work(static_cast<int>(first), static_cast<int>(end));
  });
}

}  // namespace warpline
