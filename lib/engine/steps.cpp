#include "engine/steps.h"

#include "core/error.h"
#include "ops/dct/dct_step.h"
#include "ops/resize/resize_step.h"

namespace warpline {
namespace {

std::unique_ptr<const Step> make_step(const ResizeOptions& options, std::uint64_t max_pixels) {
  return std::make_unique<ResizeStep>(options, max_pixels);
}

std::unique_ptr<const Step> make_step(const DctOptions& options, std::uint64_t /*max_pixels*/) {
  return std::make_unique<DctStep>(options);
}

}  // namespace

Steps make_steps(const std::vector<StepOptions>& options, std::uint64_t max_pixels) {
  if (options.empty()) refuse("a batch needs at least one step");
  Steps steps;
  for (const StepOptions& step : options) {
    if (!steps.empty() && (steps.back()->traits().labels.size() != 1 || steps.back()->traits().has_preview))
      refuse("only the last step may have several outputs");
    steps.push_back(std::visit([&](const auto& typed) { return make_step(typed, max_pixels); }, step));
  }
  return steps;
}

}  // namespace warpline
