#include "runtime/watchdog.h"

#include <chrono>
#include <condition_variable>
#include <system_error>

namespace warpline {

std::jthread start_watchdog(const std::atomic<bool>& stop, std::function<void()> give_up) try {
  return std::jthread([&stop, give_up = std::move(give_up)](const std::stop_token& end) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    const auto sleep = [&](int milliseconds) {
      never.wait_for(lock, end, std::chrono::milliseconds(milliseconds), [] { return false; });
      return !end.stop_requested();
    };
    // A signal handler can set a flag, but cannot wake a thread.
    while (!stop && sleep(50)) {
    }
    if (sleep(500)) give_up();
  });
} catch (const std::system_error&) {
  // At the limit on threads, a stop waits for the work in hand.
  return {};
}

}  // namespace warpline
