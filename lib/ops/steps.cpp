#include "ops/steps.h"

#include "ops/align/align_step.h"
#include "ops/dct/dct_step.h"
#include "ops/homography/fit_step.h"
#include "ops/homography/perspective_step.h"
#include "ops/polar/polar_step.h"
#include "ops/polar/unwrap_step.h"
#include "ops/resize/resize_step.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

struct StepMaker {
  using Made = std::unique_ptr<const Step>;

  Made operator()(const ResizeOptions& options) const {
    return std::make_unique<ResizeStep>(options, max_pixels);
  }
  Made operator()(const DctOptions& options) const { return std::make_unique<DctStep>(options); }
  Made operator()(const PolarOptions& options) const { return std::make_unique<PolarStep>(options); }
  Made operator()(const UnwrapOptions& options) const {
    return std::make_unique<UnwrapStep>(options, max_pixels);
  }
  Made operator()(const FitOptions& options) const { return std::make_unique<FitStep>(options); }
  Made operator()(const PerspectiveOptions& options) const {
    return std::make_unique<PerspectiveStep>(options, max_pixels);
  }
  Made operator()(const AlignOptions& options) const {
    return std::make_unique<AlignStep>(options, max_pixels);
  }
  Made operator()(const auto& options) const { return make_tensor_step(options); }

  std::uint64_t max_pixels;
};

}  // namespace

std::unique_ptr<const Step> make_step(const StepOptions& options, std::uint64_t max_pixels) {
  return std::visit(StepMaker{max_pixels}, options);
}

}  // namespace warpline
