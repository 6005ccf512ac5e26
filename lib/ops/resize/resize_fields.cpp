#include "ops/definition.h"
#include "ops/resize/filter_field.h"
#include "ops/resize/geometry.h"
#include "ops/resize/resize_step.h"

namespace warpline {
namespace {

/// Returns a text for each target, since an output does not depend on the other sizes. With `draft` it does,
/// because the largest target decides at what size the picture is decoded.
std::vector<std::string> target_fingerprints(const ResizeOptions& options) {
  std::vector<std::string> texts;
  std::string decoded_for;
  for (const ResizeTarget& target : options.targets) {
    texts.push_back("target(" + FingerprintText::of(target.width, target.height, target.scale) + ")");
    if (target.short_side != 0 || follows_area(target))
      texts.back() +=
          FingerprintText::of(target.short_side, target.multiple_of, target.min_area, target.max_area);
    if (options.draft) decoded_for += texts.back();
  }
  for (std::string& text : texts) text.append("[").append(decoded_for).append("]");
  return texts;
}

}  // namespace

template <>
void declare_fields(FieldTable& table, ResizeOptions& options) {
  table.group("Resize");
  // The row of `size` stands for the other targets, and for `draft`, in the fingerprint.
  table.ignore({&options.targets});
  table
      .add("size", FieldType::size, "WxH|Wx|xH", {}, "",
           "Scale to this box, width or height; repeat it for several sizes",
           [&](const FieldText& given) { options.targets.push_back(ResizeTarget::parse_size(given.text)); })
      .repeatable()
      .in_fingerprint_as(target_fingerprints(options));
  table
      .add("scale", FieldType::real, "F", {}, "", "Scale by this factor; repeat it for several sizes",
           [&](const FieldText& given) { options.targets.push_back(ResizeTarget::parse_scale(given.text)); })
      .repeatable()
      .excludes("size");
  table
      .add("short_side", FieldType::integer, "N", {}, "",
           "Scale the shorter side to N, like torchvision's Resize(N); repeat it for several sizes",
           [&](const FieldText& given) {
             options.targets.push_back(
                 {.label = std::string(given.text), .short_side = given.integer({1, kMaxSide})});
           })
      .repeatable()
      .excludes("size")
      .excludes("scale");
  // These rows fill one target together.
  const auto add_area_rule = [&](std::string_view name, std::int64_t ResizeTarget::*member,
                                 std::string_view syntax, std::int64_t most, std::string_view help) {
    table
        .add(name, FieldType::integer, syntax, {}, "", help,
             [&options, member, most](const FieldText& given) {
               if (options.targets.empty()) options.targets.emplace_back();
               options.targets.back().*member = given.integer({1, most});
             })
        .excludes("size")
        .excludes("scale")
        .excludes("short_side");
  };
  add_area_rule("multiple_of", &ResizeTarget::multiple_of, "M", kMaxSide,
                "Round each side to a multiple of M, as Qwen2-VL does");
  add_area_rule("min_area", &ResizeTarget::min_area, "PIXELS", kMaxSide * kMaxSide,
                "Scale a smaller picture up to this area");
  add_area_rule("max_area", &ResizeTarget::max_area, "PIXELS", kMaxSide * kMaxSide,
                "Scale a larger picture down to this area");
  table
      .choice("fit", options.fit,
              {{"inside", Fit::inside},
               {"outside", Fit::outside},
               {"fill", Fit::fill},
               {"cover", Fit::cover},
               {"contain", Fit::contain}},
              "How to fit the picture to the box of `size`; fill stretches, cover crops and contain pads")
      .needs("size");
  declare_filter(table, options.filter);
  table.flag("no_enlarge", options.enlarge, "Never make a picture larger", false);
  table.flag("no_antialias", options.antialias, "Do not widen the filter when shrinking, as in OpenCV",
             false);
  table.flag("linear", options.linear, "Filter in linear light, taking 8- and 16-bit samples to be sRGB");
  table
      .flag("draft", options.draft,
            "Decode a JPEG at a reduced size, which is faster but does not give Pillow's pixels")
      .not_in_fingerprint();
  table.derived("background", options.background);
}

template <>
std::unique_ptr<const Step> make_step_for(const ResizeOptions& options, std::uint64_t max_pixels) {
  return std::make_unique<ResizeStep>(options, max_pixels);
}

template <>
std::vector<StepCommand> commands_for<ResizeOptions>() {
  return {{.name = "resize",
           .summary = "Resize images and arrays, with exactly the same pixels as Pillow",
           .examples =
               {"photos/ `output` thumbs/ `size` 640x640",
                "photos/ `output` web/ `size` 400x `size` 1200x `format` jpg",
                "photos/ `output` train.npy `stack` `size` 224x224 `fit` cover `channels` rgb `dtype` f32",
                "cat.jpg `output` cat.png `size` 224x224 `fit` cover"},
           .fields = offered_fields<ResizeOptions>(),
           .read = [](const Arguments& arguments, const BatchOptions& batch) -> StepOptions {
             return read_options(arguments, ResizeOptions{.background = fill_color(batch)});
           }}};
}

}  // namespace warpline
