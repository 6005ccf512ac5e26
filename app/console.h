#pragma once

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

// Results on stdout, and messages and the progress bar on stderr. For one thread at a time.

namespace warpline::app {

enum class Verbosity { quiet, normal, verbose };

void set_verbosity(Verbosity verbosity);

/// Each takes one line, and makes it safe for a terminal. `quiet` shows errors only, `verbose` details too.
void log_error(std::string_view message);
void log_warning(std::string_view message);
void log_note(std::string_view message);
void log_detail(std::string_view message);

/// Writes to stdout or stderr, and remembers why stdout failed.
void print(const std::string& text, std::FILE* stream = stdout);
/// Flushes standard output, and returns false with a message if anything printed was lost. A reader that has
/// seen enough, as `head` does, is no failure.
bool finish_printing();

/// Shows only on a terminal, and only once a run has taken a moment. A message erases it.
class ProgressBar {
 public:
  explicit ProgressBar(std::size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void advance();
  /// There is one more to do than was known.
  void extend() { ++total_; }

 private:
  using Clock = std::chrono::steady_clock;

  std::size_t total_;
  std::size_t done_ = 0;
  bool is_wanted_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_drawn_ = start_;
};

}  // namespace warpline::app
