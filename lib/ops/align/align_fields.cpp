#include "ops/align/align_fields.h"

#include <fmt/ranges.h>

#include "core/text.h"
#include "ops/align/align_step.h"
#include "ops/definition.h"
#include "ops/homography/homography_fields.h"
#include "ops/warp/warp_fields.h"

namespace warpline {
namespace {

std::array<std::int64_t, 4> read_region(const FieldText& given) {
  const std::vector<std::string_view> parts = split(given.text, ',');
  std::array<std::int64_t, 4> region{};
  for (std::size_t i = 0; i < region.size(); ++i) {
    region[i] = parts.size() == region.size() ? parse_number<std::int64_t>(parts[i]).value_or(-1) : -1;
    if (region[i] < 0) given.expected("the left, top, width and height in whole pixels, as in 40,30,200,100");
  }
  return region;
}

}  // namespace

template <>
void declare_fields(FieldTable& table, AlignOptions& options) {
  table.group(kAligningGroup);
  table.path("reference", options.reference, "REF",
             "Align each image to this image, or to the one of the same name in this folder");
  table
      .flag("sequence", options.sequence,
            "Align each image or page to the one before it, and so to the first")
      .excludes("reference");
  table.choice("match", options.match,
               {{"auto", Matching::automatic},
                {"features", Matching::features},
                {"intensity", Matching::intensity},
                {"stars", Matching::stars}},
               "The method that finds the alignment; auto tries each until one works");
  table.add("region", FieldType::list, "X,Y,W,H", {&options.region},
            options.region ? fmt::format("{}", fmt::join(*options.region, ",")) : "",
            "Align by only this box of the reference: its left, top, width and height",
            [&](const FieldText& given) { options.region = read_region(given); });
  table.flag("no_warp", options.warps, "Write only the matrix, in NAME.json, and no aligned picture", false);
  table.flag("preview", options.preview, "Also write NAME.preview.png, a picture of the matches")
      .not_in_fingerprint();
  table.include(options.fit);

  table.group(kWarpingGroup);
  table.size("size", options.width, options.height, "The size of the output").default_note("the reference's");
  table.include(options.warp);
}

template <>
std::unique_ptr<const Step> make_step_for(const AlignOptions& options, std::uint64_t max_pixels) {
  return std::make_unique<AlignStep>(options, max_pixels);
}

/// The command `homography` chooses this operation.
template <>
std::vector<StepCommand> commands_for<AlignOptions>() {
  return {};
}

}  // namespace warpline
