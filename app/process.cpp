#include "app/process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <string>

#include "app/exit_code.h"

namespace warpline::app {
namespace {

using Clock = std::chrono::steady_clock;

Clock::time_point process_start;
std::atomic<bool> is_stopping = false;
std::atomic<int> first_signal = 0;
std::atomic<double> stopping_since = 0;

void on_signal(int number) {
  // Tools such as timeout send one signal twice, so only a later one means that the user will not wait.
  constexpr double kPatienceSeconds = 1;
  if (is_stopping && seconds_since_process_start() > stopping_since + kPatienceSeconds)
    std::_Exit(kSignalled + number);
  if (int none = 0; first_signal.compare_exchange_strong(none, number))
    stopping_since = seconds_since_process_start();
  if (stopping_since > 0) is_stopping = true;
}

/// A file that is opened takes the lowest free descriptor, and would then get what is meant for a closed
/// stream. Standard input and output are opened the wrong way round, so that using them still fails.
void occupy_closed_streams() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(number, F_GETFD) >= 0) continue;
    if (::open("/dev/null", number == STDOUT_FILENO ? O_RDONLY : O_WRONLY) < 0 && ::open("/", O_PATH) < 0)
      std::_Exit(kWrongCall);
  }
}

}  // namespace

void prepare_process() {
  occupy_closed_streams();
  // Loading the program keeps one core busy, so its CPU time so far stands in for the time since exec.
  timespec loading{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &loading);
  process_start =
      Clock::now() - std::chrono::seconds(loading.tv_sec) - std::chrono::nanoseconds(loading.tv_nsec);

  // A closed pipe or a file-size limit then fails one write, instead of killing the run.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

double seconds_since_process_start() {
  return std::chrono::duration<double>(Clock::now() - process_start).count();
}

// getrusage would count the parent's memory too, where the parent forked and was larger.
std::uint64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::uint64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kibibytes) break;
  }
  return kibibytes * 1024;
}

void defer_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, a hang-up stays ignored.
    if (std::signal(number, on_signal) == SIG_IGN && number == SIGHUP) std::signal(number, SIG_IGN);
  }
}

const std::atomic<bool>& stop_flag() {
  return is_stopping;
}

int deferred_signal() {
  return first_signal;
}

}  // namespace warpline::app
