#include "ops/crop/crop_step.h"
#include "ops/definition.h"

namespace warpline {

template <>
void declare_fields(FieldTable& table, CropOptions& options) {
  table.group("Crop");
  table.size("size", options.width, options.height, "The size of the box");
  table.point("at", options.at, "Its top left pixel").default_note("the box is centred").needs("size");
  table
      .path("boxes", options.boxes, "TABLE",
            "Or a table with rows of file, x1, y1, x2 and y2, for an output each")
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
