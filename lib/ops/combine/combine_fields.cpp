#include "core/error.h"
#include "ops/align/align_fields.h"
#include "ops/combine/combine_step.h"
#include "ops/definition.h"
#include "ops/homography/homography_fields.h"
#include "ops/warp/warp_fields.h"

namespace warpline {

template <>
void declare_fields(FieldTable& table, CombineOptions& options) {
  table.group("Combining");
  table.choice(
      "method", options.method,
      {{"mean", CombineMethod::mean}, {"median", CombineMethod::median}, {"max", CombineMethod::max}},
      "How to combine the pictures' values at each pixel");
  table.choice("canvas", options.canvas,
               {{"reference", CombineCanvas::reference},
                {"common", CombineCanvas::common},
                {"all", CombineCanvas::all}},
               "The area of the result: the reference's, the part common to all, or a mosaic of all");
  table.include(options.align);
  // The `method` that is withheld is the fit's, and not that of combining.
  table.withhold({"no_warp", "preview", "columns", "method", "mask", "size", "border"});
}

template <>
std::unique_ptr<const Step> make_step_for(const CombineOptions& options, std::uint64_t max_pixels) {
  if (options.aligns()) make_step_for(options.align, max_pixels);
  if (!options.aligns() && options.canvas != CombineCanvas::reference)
    refuse("`canvas` needs `reference` or `sequence`");
  return std::make_unique<CombineStep>(options);
}

template <>
std::vector<StepCommand> commands_for<CombineOptions>() {
  return {{.name = "combine",
           .summary = "Make one picture of many: an average, a stack of stars or a mosaic",
           .examples = {"burst/ `reference` burst/0.jpg `output` clean.png",
                        "lights/ `reference` lights/0.tif `method` median `output` stack.tif",
                        "tiles/ `sequence` `canvas` all `output` mosaic.jpg",
                        "cells.tif `method` max `output` projection.tif"},
           .fields = offered_fields<CombineOptions>(),
           .combines = true,
           .read = [](const Arguments& arguments, const BatchOptions& batch) -> StepOptions {
             CombineOptions options = read_options(
                 arguments, CombineOptions{.align = {.warp = {.background = fill_color(batch)}}});
             for (const char* group : {kAligningGroup, kFittingGroup, kWarpingGroup}) {
               if (!options.aligns()) arguments.refuse_group(group, "needs `reference` or `sequence`");
             }
             return options;
           }}};
}

}  // namespace warpline
