#include "core/thread_pool.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

namespace warpline {
namespace {

/// Spins briefly before a thread sleeps, because parallel passes follow each other closely, and waking a
/// thread takes about as long as its part of a small pass.
template <typename Condition>
void spin_until(const Condition& holds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!holds() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

/// The pool grows to as many helpers as were ever wanted at once. The caller of `run` works too.
class ThreadPool {
 public:
  void run(int shares, const std::function<void(int)>& work) {
    Task task{work, shares, shares};
    std::unique_lock lock(mutex_);
    open_.push_back(&task);
    unclaimed_ += shares;
    wanted_helpers_ += shares - 1;
    start_helpers();
    for (int share = 1; share < shares; ++share) posted_.notify_one();
    while (task.claimed < shares) do_share(task, lock);
    lock.unlock();
    const auto is_done = [&] { return task.unfinished == 0; };
    spin_until(is_done);
    lock.lock();
    finished_.wait(lock, is_done);
    wanted_helpers_ -= shares - 1;
    if (task.error) std::rethrow_exception(task.error);
  }

 private:
  struct Task {
    const std::function<void(int)>& work;
    int shares;
    std::atomic<int> unfinished;
    int claimed = 0;
    std::exception_ptr error;
  };

  void start_helpers() {
    try {
      for (; helpers_ < wanted_helpers_; ++helpers_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      // At the limit on threads, the caller does more of the shares itself.
    }
  }

  void serve() {
    const auto has_work = [&] { return unclaimed_ > 0; };
    for (;;) {
      spin_until(has_work);
      std::unique_lock lock(mutex_);
      posted_.wait(lock, has_work);
      do_share(*open_.front(), lock);
    }
  }

  void do_share(Task& task, std::unique_lock<std::mutex>& lock) {
    const int share = task.claimed++;
    --unclaimed_;
    if (task.claimed == task.shares) std::erase(open_, &task);
    lock.unlock();
    std::exception_ptr error;
    try {
      task.work(share);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!task.error) task.error = error;
    if (--task.unfinished == 0) finished_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::deque<Task*> open_;
  std::atomic<int> unclaimed_ = 0;
  int wanted_helpers_ = 0;
  int helpers_ = 0;
};

/// A pool is never destroyed, since its threads wait in it until the process ends. A child of `fork` has none
/// of those threads, and so gets a new one.
ThreadPool& process_pool() {
  static ThreadPool* pool = [] {
    ::pthread_atfork(nullptr, nullptr, [] { pool = new ThreadPool; });
    return new ThreadPool;
  }();
  return *pool;
}

}  // namespace

int useful_threads(std::int64_t elements, int offered) {
  return static_cast<int>(std::clamp<std::int64_t>(elements >> 16, 1, offered));
}

void run_in_parallel(int shares, const std::function<void(int)>& work) {
  if (shares <= 1) return work(0);
  process_pool().run(shares, work);
}

}  // namespace warpline
