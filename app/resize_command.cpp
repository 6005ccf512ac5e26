#include <memory>

#include "app/batch_flags.h"
#include "app/operation.h"

namespace warpline::app {
namespace {

void add_resize_flags(CLI::App& command, ResizeOptions& options) {
  command.option_defaults()->group("Resize");
  const auto add_targets = [&](const std::string& name, ResizeTarget (*parse)(std::string_view),
                               const std::string& help) {
    return add_values(
        command, name, [&options, parse](const std::string& text) { options.targets.push_back(parse(text)); },
        help);
  };
  auto* size = add_targets("--size", ResizeTarget::parse_size, "Output size; repeat for several")
                   ->type_name("WxH|Wx|xH");
  add_targets("--scale", ResizeTarget::parse_scale, "Or a factor; repeat for several")
      ->type_name("F")
      ->excludes(size);
  add_choice<Fit>(command, "--fit", options.fit,
                  {{"inside", Fit::inside},
                   {"outside", Fit::outside},
                   {"fill", Fit::fill},
                   {"cover", Fit::cover},
                   {"contain", Fit::contain}},
                  "How the picture meets WxH: cover crops, contain pads (inside)")
      ->needs(size);
  add_choice<Filter>(command, "--filter", options.filter,
                     {{"lanczos", Filter::lanczos},
                      {"bicubic", Filter::bicubic},
                      {"bilinear", Filter::bilinear},
                      {"hamming", Filter::hamming},
                      {"box", Filter::box},
                      {"nearest", Filter::nearest}},
                     "Pillow's filter of that name (lanczos)");
  command.add_flag_callback(
      "--no-enlarge", [&] { options.enlarge = false; }, "Never scale up");
  command.add_flag_callback(
      "--no-antialias", [&] { options.antialias = false; },
      "Do not widen the filter when shrinking, as in OpenCV");
  command.add_flag("--linear", options.linear, "Filter in linear light");
  command.add_flag("--draft", options.draft,
                   "Decode JPEG at a reduced size first: faster, but not Pillow's pixels");
}

}  // namespace

Operation add_resize(CLI::App& parent) {
  CLI::App* command = parent.add_subcommand("resize", "Resize images and arrays, to Pillow's exact pixels");
  command->footer(
      "Examples:\n"
      "  warpline resize photos/ -o thumbs/ --size 640x640\n"
      "  warpline resize photos/ -o web/ --size 400x --size 1200x --format jpg\n"
      "  warpline resize photos/ -o train.npy --stack --size 224x224 --fit cover --channels rgb --dtype f32\n"
      "  warpline resize cat.jpg -o cat.png --size 224x224 --fit cover");
  const auto options = std::make_shared<ResizeOptions>();
  add_resize_flags(*command, *options);
  return {command, [options](const BatchOptions& batch) {
            options->background = fill_color(batch);
            return *options;
          }};
}

}  // namespace warpline::app
