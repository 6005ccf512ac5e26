#pragma once

#include <memory>
#include <string>

#include "graph/step.h"
#include "kernels/tensor/argmax.h"

namespace warpline {

// Each of these is defined in the file that has its operation's name, and that of sigmoid in softmax.cpp.
// They throw UsageError.
std::unique_ptr<const Step> make_tensor_step(const SliceOptions& options);
std::unique_ptr<const Step> make_tensor_step(const TransposeOptions& options);
std::unique_ptr<const Step> make_tensor_step(const ArgmaxOptions& options);
std::unique_ptr<const Step> make_tensor_step(const MultiplyOptions& options);
std::unique_ptr<const Step> make_tensor_step(const PickOptions& options);
std::unique_ptr<const Step> make_tensor_step(const BoxesOptions& options);
std::unique_ptr<const Step> make_tensor_step(const SoftmaxOptions& options);
std::unique_ptr<const Step> make_tensor_step(const SigmoidOptions& options);
std::unique_ptr<const Step> make_tensor_step(const TopkOptions& options);
std::unique_ptr<const Step> make_tensor_step(const NmsOptions& options);

inline constexpr int kMostTensorAxes = 8;

StepTraits tensor_traits(std::string_view operation, std::string needs, OutputPort output);

/// Refuses an axis that no array has.
void check_axis_option(int axis);

/// Fails the input if it has too many axes.
void check_tensor_rank(const Outline& array);

/// Fails the input if it has too many axes, or is complex.
void check_real_tensor(const Outline& array);

/// Tells whether `result`, which differs from `input` only in `axis`, is still an image.
bool stays_image(const Outline& input, int axis, const Outline& result);

/// The shape as the axes before `axis`, that axis, and those after it.
math::Reduction around_axis(const Shape& shape, int axis);

/// Plans a search along an axis, whose outputs are the `indices` and, if they are wanted, the values there.
/// The action is made from its reduction and `settings`.
template <typename SearchAction, typename... Settings>
StepPlan plan_search(Program& program, Slot slot, int axis_option, const Outline& indices, bool wants_values,
                     Settings... settings) {
  const Layout layout = program.layout(slot);
  const int axis = axis_index(axis_option, layout.shape.size());
  std::vector<Layout> results = {indices.layout()};
  if (wants_values) results.push_back(with_type(results.front(), layout.type));
  const auto action = std::make_shared<SearchAction>(around_axis(layout.shape, axis), settings...);
  return {program.add_all(action, slot, results), axis > 0 ? Cut::input : Cut::never};
}

}  // namespace warpline
