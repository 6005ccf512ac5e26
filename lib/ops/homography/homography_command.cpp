// The command `homography` aligns pictures, warps by a given map, or fits tables, as its options imply.

#include "core/error.h"
#include "ops/align/align_fields.h"
#include "ops/definition.h"
#include "ops/homography/homography_fields.h"
#include "ops/warp/warp_fields.h"

namespace warpline {
namespace {

StepOptions choose_homography(const Arguments& arguments, const BatchOptions& batch) {
  const WarpOptions warp{.background = fill_color(batch)};
  auto fit = read_options<FitOptions>(arguments);
  auto perspective = read_options(arguments, PerspectiveOptions{.warp = warp});
  for (const char* name : {"iterations", "confidence", "seed"}) {
    if (fit.method == FitMethod::lsq && arguments.has(name))
      refuse("{} has no use with `method` lsq, which draws no samples", spell_option(name));
  }
  if (const bool has_reference = arguments.has("reference"); has_reference || arguments.has("sequence")) {
    arguments.refuse_group(kGivenMapGroup, has_reference
                                               ? "has no use with `reference`, which finds the matrix"
                                               : "has no use with `sequence`, which finds the matrices");
    if (arguments.has("no_warp")) arguments.refuse_group(kWarpingGroup, "has no use with `no_warp`");
    if (perspective.holds_all)
      refuse(
          "`size` auto needs a matrix: find it with `reference` and `no_warp`, then give NAME.json to "
          "`matrix`");
    return read_options(arguments, AlignOptions{.warp = warp});
  }
  arguments.refuse_group(kAligningGroup, "needs `reference` or `sequence`");
  if (arguments.has("matrix") || arguments.has("corners")) {
    arguments.refuse_group(kFittingGroup, "is for fitting, and has no use with `matrix` or `corners`");
    return perspective;
  }
  arguments.refuse_group(kGivenMapGroup, "needs `matrix` or `corners`");
  arguments.refuse_group(kWarpingGroup, "needs `matrix` or `corners`, or `reference`");
  arguments.refuse_group(kPixelsGroup, "is for pictures, and has no use with tables of matches");
  return fit;
}

}  // namespace

template <>
std::vector<StepCommand> commands_for<FitOptions>() {
  const OptionFields warping = offered_fields<PerspectiveOptions>();
  OptionFields fields = fields_without(offered_fields<AlignOptions>(), warping);
  fields.insert(fields.end(), warping.begin(), warping.end());
  return {
      {.name = "homography",
       .summary = "Align images to a reference, fit tables of matches, or warp by a matrix",
       .examples =
           {"scans/ `reference` form.png `output` aligned/",
            "cells.tif `sequence` `model` translation `output` steady.tif", "matches.csv",
            "tables/ `output` fits/ `threshold` 2 `mask`", "a.jpg `output` aligned.jpg `matrix` fits/a.json",
            "page.jpg `output` flat.png `corners` '112,80 930,141 871,1290 40,1203' `aspect` 210:297"},
       .fields = std::move(fields),
       .can_print = true,
       .read = choose_homography}};
}

template <>
std::vector<StepCommand> commands_for<PerspectiveOptions>() {
  return {};
}

}  // namespace warpline
