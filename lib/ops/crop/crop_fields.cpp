#include "ops/crop/crop_step.h"
#include "ops/definition.h"

namespace warpline {

template <>
void declare_fields(FieldTable& table, CropOptions& options) {
  table.group("Crop");
  table.size("size", options.width, options.height, "The size of the box");
  table.point("at", options.at, "The top left pixel of the box, counted from 0")
      .default_note("the box is centred")
      .needs("size");
  table
      .path("boxes", options.boxes, "TABLE",
            "Cut out a box for each row of this table, whose columns are file, x1, y1, x2 and y2")
      .excludes("size");
  table.derived("background", options.background);
}

template <>
std::unique_ptr<const Step> make_step_for(const CropOptions& options, std::uint64_t max_pixels) {
  return std::make_unique<CropStep>(options, max_pixels);
}

template <>
std::vector<StepCommand> commands_for<CropOptions>() {
  return {{.name = "crop",
           .summary = "Cut a box out of each picture, or all the boxes of a table",
           .examples = {"photos/ `output` middles/ `size` 100x100",
                        "cat.jpg `output` ear.png `size` 64x48 `at` 80,20",
                        "photos/ `output` objects/ `boxes` boxes.csv"},
           .fields = offered_fields<CropOptions>(),
           .read = [](const Arguments& arguments, const BatchOptions& batch) -> StepOptions {
             return read_options(arguments, CropOptions{.background = fill_color(batch)});
           }}};
}

}  // namespace warpline
