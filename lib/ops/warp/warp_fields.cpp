#include "ops/warp/warp_fields.h"

namespace warpline {

template <>
void declare_fields(FieldTable& table, WarpOptions& options) {
  table.choice("filter", options.filter,
               {{"bilinear", Filter::bilinear},
                {"bicubic", Filter::bicubic},
                {"lanczos", Filter::lanczos},
                {"nearest", Filter::nearest}},
               "How to sample");
  table.flag("no_antialias", options.antialias, "Do not widen the filter where the map shrinks", false);
  table
      .choice(
          "border", options.border,
          {{"constant", Border::constant}, {"replicate", Border::replicate}, {"reflect", Border::reflect}},
          "What lies beyond the edge")
      .default_note(": `background`");
  table.derived("background", options.background);
}

}  // namespace warpline
