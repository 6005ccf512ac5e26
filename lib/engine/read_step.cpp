#include "engine/read_step.h"

#include <variant>

#include "core/error.h"
#include "engine/matrix_file.h"

namespace warpline {

StepOptions read_step(const StepCommand& command, const Arguments& arguments, const BatchOptions& batch) {
  StepOptions step = command.read(arguments, batch);
  // This is done here because the operations lie below the codecs, and cannot read a file.
  if (auto* warp = std::get_if<PerspectiveOptions>(&step); warp != nullptr && !warp->matrix_file.empty()) {
    try {
      warp->matrix = read_matrix_file(warp->matrix_file);
    } catch (const InputError& error) {
      refuse("`matrix` {}: {}", warp->matrix_file, error.what());
    }
  }
  return step;
}

}  // namespace warpline
