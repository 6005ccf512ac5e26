#include "ops/tensor/tensor_step.h"

#include "core/error.h"

namespace warpline {

StepTraits tensor_traits(std::string_view operation, std::string needs, Yield yield, std::string with) {
  return {.name = fmt::format("tensor {}", operation),
          .needs = std::move(needs),
          .with = std::move(with),
          .default_format = Format::npy,
          .yield = yield,
          .reads_any_array = true,
          .is_same_on_any_device = yield != Yield::floats,
          .gains_from_gpu = false};
}

void check_axis_option(int axis) {
  if (axis < -kMostTensorAxes || axis >= kMostTensorAxes)
    refuse("there is no axis {}: arrays have up to {} axes, counted from 0", axis, kMostTensorAxes);
}

void check_has_with(const std::string& with, std::string_view meaning) {
  if (with.empty()) refuse("`with` must name the file or folder of {}", meaning);
}

Layout tensor_layout(Layout layout) {
  if (std::ssize(layout.shape) > kMostTensorAxes)
    fail(ErrorCode::unsupported, "the shape {} has more than {} axes", to_string(layout.shape),
         kMostTensorAxes);
  return layout;
}

math::Reduction around_axis(const Shape& shape, int axis) {
  return {product(std::span(shape).first(axis)), shape[axis], product(std::span(shape).subspan(axis + 1))};
}

}  // namespace warpline
