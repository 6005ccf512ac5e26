#include "app/console.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "core/escape.h"

namespace warpline::app {
namespace {

int stdout_error = 0;

bool is_bar_showing = false;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets the environment
  return value != nullptr ? value : "";
}

spdlog::logger& logger() {
  static spdlog::logger instance(
      "warpline", std::make_shared<spdlog::sinks::stderr_color_sink_st>(environment("NO_COLOR").empty()
                                                                            ? spdlog::color_mode::automatic
                                                                            : spdlog::color_mode::never));
  return instance;
}

void erase_bar() {
  if (std::exchange(is_bar_showing, false)) std::fputs("\r\x1b[K", stderr);
}

void log(spdlog::level::level_enum level, std::string_view message) {
  if (!logger().should_log(level)) return;
  erase_bar();
  logger().set_pattern(level >= spdlog::level::warn ? "%n: %^%l%$: %v" : "%n: %v");
  logger().log(level, "{}", printable(message));
}

std::size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print(const std::string& text, std::FILE* stream) {
  if (std::fputs(text.c_str(), stream) == EOF && stream == stdout) stdout_error = errno;
}

bool finish_printing() {
  if (std::fflush(stdout) != 0) stdout_error = errno;
  if (stdout_error == 0 || stdout_error == EPIPE) return true;
  log_error("cannot write to standard output: " + std::generic_category().message(stdout_error));
  return false;
}

void set_verbosity(Verbosity verbosity) {
  logger().set_level(verbosity == Verbosity::quiet    ? spdlog::level::err
                     : verbosity == Verbosity::normal ? spdlog::level::info
                                                      : spdlog::level::debug);
}

void log_error(std::string_view message) {
  log(spdlog::level::err, message);
}

void log_warning(std::string_view message) {
  log(spdlog::level::warn, message);
}

void log_note(std::string_view message) {
  log(spdlog::level::info, message);
}

void log_detail(std::string_view message) {
  log(spdlog::level::debug, message);
}

ProgressBar::ProgressBar(std::size_t total)
    : total_(total),
      is_wanted_(::isatty(STDERR_FILENO) == 1 && environment("TERM") != "dumb" &&
                 logger().should_log(spdlog::level::info)) {}

ProgressBar::~ProgressBar() {
  erase_bar();
}

void ProgressBar::advance() {
  constexpr std::size_t kCells = 30;
  constexpr auto kRedrawEvery = std::chrono::milliseconds(100);
  ++done_;
  if (!is_wanted_ || Clock::now() - last_drawn_ < kRedrawEvery) return;
  last_drawn_ = Clock::now();
  const double rate =
      static_cast<double>(done_) / std::chrono::duration<double>(last_drawn_ - start_).count();
  const auto seconds_left = static_cast<long>(static_cast<double>(total_ - done_) / rate);
  const std::string line =
      fmt::format("[{:<{}}] {}/{}  {:.0f}/s  {}:{:02} left", std::string(kCells * done_ / total_, '#'),
                  kCells, done_, total_, rate, seconds_left / 60, seconds_left % 60);
  std::fputs(fmt::format("\r{}\x1b[K", line.substr(0, terminal_columns() - 1)).c_str(), stderr);
  is_bar_showing = true;
}

}  // namespace warpline::app
