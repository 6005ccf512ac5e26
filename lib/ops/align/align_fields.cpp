#include "ops/align/align_fields.h"

#include "ops/align/align_step.h"
#include "ops/definition.h"
#include "ops/homography/homography_fields.h"
#include "ops/warp/warp_fields.h"

namespace warpline {

template <>
void declare_fields(FieldTable& table, AlignOptions& options) {
  table.group(kAligningGroup);
  table.path("reference", options.reference, "REF",
             "Align each image to this one, or to its namesake in this folder");
  table.flag("no_warp", options.warps, "Write only NAME.json", false);
  table.flag("preview", options.preview, "Also write NAME.preview.png, a picture of the matches")
      .not_in_fingerprint();
  table.include(options.fit);

  table.group(kWarpingGroup);
  table.size("size", options.width, options.height, "Of the output").default_note("the reference's");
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
