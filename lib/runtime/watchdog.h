#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace warpline {

/// Starts a thread that calls `give_up` half a second after `stop` is set, unless it is destroyed first.
/// Codecs and kernels cannot be interrupted, so this is what bounds the time to stop.
std::jthread start_watchdog(const std::atomic<bool>& stop, std::function<void()> give_up);

}  // namespace warpline
