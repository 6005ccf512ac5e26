#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace warpline {

/// Why one input failed. The names are the `error_code` values of a report.
enum class ErrorCode {
  unreadable,
  damaged,
  unsupported,
  too_large,
  mismatch,
  unreliable,
  write_failed,
  exists
};

std::string_view name_of(ErrorCode code);

/// One input cannot be processed; a batch goes on with the others.
class InputError : public std::runtime_error {
 public:
  InputError(ErrorCode code, const std::string& cause) : std::runtime_error(cause), code_(code) {}
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

/// The options or the plan of names are wrong. Nothing has been written.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The device that was asked for is missing, or was lost.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace warpline
#pragma GCC visibility pop
