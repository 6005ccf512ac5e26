#pragma once

#include <memory>
#include <string>

#include "graph/step.h"
#include "kernels/tensor/argmax.h"

namespace warpline {

// One for each operation, each in the file of its name. They throw UsageError.
std::unique_ptr<const Step> make_tensor_step(const SliceOptions& options);
std::unique_ptr<const Step> make_tensor_step(const TransposeOptions& options);
std::unique_ptr<const Step> make_tensor_step(const ArgmaxOptions& options);
std::unique_ptr<const Step> make_tensor_step(const MultiplyOptions& options);
std::unique_ptr<const Step> make_tensor_step(const PickOptions& options);
std::unique_ptr<const Step> make_tensor_step(const BoxesOptions& options);

inline constexpr int kMostTensorAxes = 8;

StepTraits tensor_traits(std::string_view operation, std::string needs, Yield yield, std::string with = "");

/// Refuses an axis that no array has.
void check_axis_option(int axis);

/// Refuses an operation with no `--with`; `meaning` says what it should name.
void check_has_with(const std::string& with, std::string_view meaning);

/// Returns `layout`, or fails the input for too many axes.
Layout tensor_layout(Layout layout);

/// The shape as the axes before `axis`, that axis, and those after it.
math::Reduction around_axis(const Shape& shape, int axis);

}  // namespace warpline
