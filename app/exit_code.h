#pragma once

namespace warpline::app {

enum ExitCode {
  kAllDone = 0,
  kInputFailed = 1,
  kWrongCall = 2,
  kNoDevice = 3,
  /// The signal's number is added to this.
  kSignalled = 128,
};

}  // namespace warpline::app
