#include "ops/warp/warp_fields.h"

namespace warpline {

template <>
void declare_fields(FieldTable& table, WarpOptions& options) {
  table.choice("filter", options.filter,
               {{"bilinear", Filter::bilinear},
                {"bicubic", Filter::bicubic},
                {"lanczos", Filter::lanczos},
                {"nearest", Filter::nearest}},
               "The filter that interpolates between pixels");
  table.flag("no_antialias", options.antialias, "Do not widen the filter where the picture shrinks", false);
  table
      .choice(
          "border", options.border,
          {{"constant", Border::constant}, {"replicate", Border::replicate}, {"reflect", Border::reflect}},
          "How to fill what lies beyond the picture's edge")
      .default_note("which uses `background`");
  table.derived("background", options.background);
}

}  // namespace warpline
