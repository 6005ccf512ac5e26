#pragma once

#include "core/program.h"
#include "ops/convert/convert.h"
#include "ops/gather/gather.h"
#include "warpline/batch.h"

namespace warpline {

/// Not for `keep`.
inline int channel_count(Channels channels) {
  return channels == Channels::gray ? 1 : channels == Channels::rgb ? 3 : 4;
}

/// What is done to a program's input as it is loaded: `--color`, `--channels`, and turning it upright.
inline Slot plan_loading(Program& program, std::shared_ptr<const Bytes> color_tables, int orientation,
                         const BatchOptions& options) {
  Slot slot = plan_recolor(program, Program::kInput, std::move(color_tables));
  if (options.channels != Channels::keep)
    slot = plan_channels(program, slot, channel_count(options.channels), options.background);
  return plan_orient(program, slot, orientation);
}

}  // namespace warpline
