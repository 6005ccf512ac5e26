#pragma once

#include "core/program.h"
#include "ops/convert/convert.h"
#include "ops/gather/gather.h"
#include "warpline/batch.h"

namespace warpline {

/// What is done to a program's input as it is loaded: `--channels`, and turning it upright.
inline Slot plan_loading(Program& program, int orientation, const BatchOptions& options) {
  Slot slot = Program::kInput;
  if (options.channels != Channels::keep) {
    const int channels = options.channels == Channels::gray ? 1 : options.channels == Channels::rgb ? 3 : 4;
    slot = plan_channels(program, slot, channels, options.background);
  }
  return plan_orient(program, slot, orientation);
}

}  // namespace warpline
