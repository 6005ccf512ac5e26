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
}  // namespace warpline::app

int main(int argc, char** argv) {
  using namespace warpline::app;
  prepare_process();
  try {
    const int code = CommandLine().run(argc, argv);
    return finish_printing() ? code : std::max<int>(code, kInputFailed);
  } catch (const warpline::UsageError& error) {
    return report(error, kWrongCall);
  } catch (const warpline::DeviceError& error) {
    return report(error, kNoDevice);
  } catch (const std::exception& error) {
    return report(error, kInputFailed);
  }
}
