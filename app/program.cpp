#include "app/program.h"

#include <algorithm>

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

int run_program(int argc, char** argv) {
  prepare_process();
  try {
    const int code = CommandLine::run(argc, argv);
    return finish_printing() ? code : std::max<int>(code, kInputFailed);
  } catch (const UsageError& error) {
    return report(error, kWrongCall);
  } catch (const DeviceError& error) {
    return report(error, kNoDevice);
  } catch (const std::exception& error) {
    return report(error, kInputFailed);
  }
}

}  // namespace warpline::app
