#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "app/command_line.h"
#include "app/console.h"
#include "app/exit_code.h"
#include "app/process.h"
#include "core/error.h"

namespace warpline::app {
namespace {

int report(const std::exception& error, ExitCode code) {
  log_error(error.what());
  return code;
}

}  // namespace
}  // namespace warpline::app

int main(int argc, char** argv) {
  using namespace warpline::app;
  prepare_process();
  try {
    const int code = CommandLine().run(argc, argv);
    // A reader that has seen enough, as `head` does, is no failure.
    if (std::fflush(stdout) == 0 || errno == EPIPE) return code;
    log_error("cannot write to standard output: " + warpline::errno_text());
    return std::max<int>(code, kInputFailed);
  } catch (const warpline::UsageError& error) {
    return report(error, kWrongCall);
  } catch (const warpline::DeviceError& error) {
    return report(error, kNoDevice);
  } catch (const std::exception& error) {
    return report(error, kInputFailed);
  }
}
