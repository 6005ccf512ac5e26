#include "core/error.h"
#include "ops/definition.h"
#include "ops/rotate/rotate_step.h"
#include "ops/warp/warp_fields.h"

namespace warpline {

template <>
void declare_fields(FieldTable& table, RotateOptions& options) {
  table.group("Rotate");
  table.real("angle", options.angle, "DEGREES",
             "Turn anticlockwise by this angle; multiples of 90 keep every value");
  table.choice("flip", options.flip, {{"horizontal", Flip::horizontal}, {"vertical", Flip::vertical}},
               "Mirror the picture after any turn; horizontal exchanges left and right");
  table.group("Other angles");
  table.include(options.warp);
}

template <>
std::unique_ptr<const Step> make_step_for(const RotateOptions& options, std::uint64_t max_pixels) {
  return std::make_unique<RotateStep>(options, max_pixels);
}

template <>
std::vector<StepCommand> commands_for<RotateOptions>() {
  return {{.name = "rotate",
           .summary = "Turn and mirror pictures",
           .examples = {"scans/ `output` upright/ `angle` 90", "photos/ `output` mirrored/ `flip` horizontal",
                        "page.jpg `output` level.png `angle` -2.5 `filter` bicubic"},
           .fields = offered_fields<RotateOptions>(),
           .read = [](const Arguments& arguments, const BatchOptions& batch) -> StepOptions {
             if (!arguments.has("angle") && !arguments.has("flip"))
               refuse("rotate needs `angle` (as in `angle` 90) or `flip` (as in `flip` horizontal)");
             return read_options(arguments, RotateOptions{.warp = {.background = fill_color(batch)}});
           }}};
}

}  // namespace warpline
