#pragma once

#include <atomic>
#include <cstdint>

namespace warpline::app {

/// Call first: starts the clock, and sets the limits and signal actions that hold for the whole process.
void prepare_process();

double seconds_since_process_start();
std::uint64_t peak_resident_bytes();

/// From now on SIGINT, SIGTERM and SIGHUP set `stop_flag` instead of ending the process. Another one,
/// over a second later, does end it.
void defer_signals();
const std::atomic<bool>& stop_flag();
/// The signal that set the flag, or 0.
int deferred_signal();

}  // namespace warpline::app
