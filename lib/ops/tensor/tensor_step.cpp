#include "ops/tensor/tensor_step.h"

#include "core/error.h"

namespace warpline {

StepTraits tensor_traits(std::string_view operation, std::string needs, OutputPort output) {
  const bool is_exact = output.role != OutputRole::floats;
  return {.name = fmt::format("tensor {}", operation),
          .input = {std::move(needs), InputKind::array},
          .outputs = {std::move(output)},
          .device = {.is_same_on_any_device = is_exact, .gains_from_gpu = false}};
}

void check_axis_option(int axis) {
  if (axis < -kMostTensorAxes || axis >= kMostTensorAxes)
    refuse("there is no axis {}: arrays have up to {} axes, counted from 0", axis, kMostTensorAxes);
}

void check_tensor_rank(const Outline& array) {
  if (array.rank() > kMostTensorAxes)
    fail(ErrorCode::unsupported, "the shape {} has more than {} axes", to_string(array), kMostTensorAxes);
}

void check_real_tensor(const Outline& array) {
  check_tensor_rank(array);
  if (is_complex(array.type)) fail(ErrorCode::mismatch, "its numbers are complex, and must be real");
}

bool stays_image(const Outline& input, int axis, const Outline& result) {
  return input.is_image && axis <= input.height_axis() + 1 && result.rank() == input.rank() &&
         result.shape[axis].most > 0;
}

math::Reduction around_axis(const Shape& shape, int axis) {
  return {product(std::span(shape).first(axis)), shape[axis], product(std::span(shape).subspan(axis + 1))};
}

}  // namespace warpline
