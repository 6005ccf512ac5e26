#pragma once

#include "app/batch_flags.h"

namespace warpline::app {

/// The flags of every command that samples under a coordinate map. `options` must outlive the parser.
inline void add_warp_flags(CLI::App& command, WarpOptions& options) {
  add_choice<Filter>(command, "--filter", options.filter,
                     {{"bilinear", Filter::bilinear},
                      {"bicubic", Filter::bicubic},
                      {"lanczos", Filter::lanczos},
                      {"nearest", Filter::nearest}},
                     "How to sample (bilinear)");
  command.add_flag_callback(
      "--no-antialias", [&] { options.antialias = false; }, "Do not widen the filter where the map shrinks");
  add_choice<Border>(
      command, "--border", options.border,
      {{"constant", Border::constant}, {"replicate", Border::replicate}, {"reflect", Border::reflect}},
      "What lies beyond the edge (constant: --background)");
}

}  // namespace warpline::app
