#pragma once

#include <pthread.h>

#include <mutex>

namespace warpline {

/// A mutex that spins for a moment before it sleeps. It suits a lock that every thread takes for every file,
/// and holds for far less time than sleeping and waking would cost.
class AdaptiveMutex : public std::mutex {
 public:
  AdaptiveMutex() { *native_handle() = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP; }
};

}  // namespace warpline
