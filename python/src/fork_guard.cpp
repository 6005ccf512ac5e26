#include "python/src/fork_guard.h"

#include <pthread.h>

#include <atomic>

#include "warpline/error.h"

namespace warpline::python {
namespace {

std::atomic<int> activities = 0;
std::atomic<bool> has_used_gpu = false;
// Only a new child sets these, before it has a second thread.
bool was_forked_at_work = false;
bool was_forked_with_gpu = false;

}  // namespace

void watch_forks() {
  ::pthread_atfork(nullptr, nullptr, [] {
    was_forked_at_work = was_forked_at_work || activities > 0;
    was_forked_with_gpu = has_used_gpu;
  });
}

Activity::Activity(bool uses_gpu) {
  if (was_forked_at_work || (uses_gpu && was_forked_with_gpu)) {
    throw DeviceError(
        std::string(was_forked_at_work ? "warpline was at work" : "warpline had used a GPU") +
        " when this process was made by fork, so it cannot do this here; start processes with the "
        "method 'spawn' or 'forkserver'");
  }
  if (uses_gpu) has_used_gpu = true;
  ++activities;
}

Activity::~Activity() {
  --activities;
}

}  // namespace warpline::python
