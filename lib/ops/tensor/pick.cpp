#include <utility>

#include "core/error.h"
#include "ops/tensor/runs_action.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

/// The indices as i64, checked against the axis as they are read, so that no device reads out of bounds.
Operand checked_indices(const Operand& given, int axis, std::int64_t length) {
  const Layout layout{ElementType::i64, given.layout.shape};
  const auto read = [=](Allocator& memory) {
    const Operand::Value value = given.read(memory);
    const bool is_i64 = given.layout.type == ElementType::i64;
    Operand::Value wide = is_i64 ? value : Operand::Value{memory.allocate(layout.bytes()), nullptr};
    math::visit_real_type(given.layout.type, [&](auto type) {
      using T = typename decltype(type)::Type;
      if constexpr (std::is_integral_v<T>) {
        for (std::int64_t i = 0, count = product(layout.shape); i < count; ++i) {
          const T index = value.data.as<const T>()[i];
          if (std::cmp_less(index, -length) || std::cmp_greater_equal(index, length))
            fail(ErrorCode::mismatch, "the index {} of `with` is out of bounds for axis {}, of length {}",
                 index, axis, length);
          if (!is_i64) wide.data.as<std::int64_t>()[i] = +index;
        }
      }
    });
    return wide;
  };
  return {layout, read};
}

class PickStep final : public Step {
 public:
  explicit PickStep(PickOptions options) : options_(std::move(options)) {
    check_has_with(options_.with, "the indices");
    check_axis_option(options_.axis);
  }

  StepTraits traits() const override {
    return tensor_traits(
        "pick", fmt::format("an axis {}, and a result of up to {} axes", options_.axis, kMostTensorAxes),
        Yield::elements, options_.with);
  }

  Outlines outline(Outline input, const Layout* operand) const override {
    const std::optional<int> axis = input.find_axis(options_.axis);
    if (!axis || input.rank() > kMostTensorAxes) return {};
    if (operand == nullptr) return any_array();
    auto place = input.shape.erase(input.shape.begin() + *axis);
    for (const std::int64_t length : operand->shape)
      place = input.shape.insert(place, Lengths::exactly(length)) + 1;
    return input.rank() > kMostTensorAxes ? Outlines() : Outlines{input};
  }

  void check_operand(const Layout& operand) const override {
    if (is_float(operand.type) || is_complex(operand.type) || operand.type == ElementType::boolean) {
      fail(ErrorCode::mismatch, "indices must be integers, and these are {}{}", name_of(operand.type),
           operand.type == ElementType::boolean ? "; numpy.flatnonzero turns a mask into indices" : "");
    }
  }

  StepPlan plan(Program& program, const StepInput& input) const override {
    const Layout layout = tensor_layout(program.layout(input.slot));
    const int axis = axis_index(layout, options_.axis, "axis");
    const math::Reduction around = around_axis(layout.shape, axis);
    const Shape& picked = input.operand->layout.shape;
    Layout result = layout;
    result.shape.insert(result.shape.erase(result.shape.begin() + axis), picked.begin(), picked.end());
    const auto total = static_cast<std::int64_t>(tensor_layout(result).bytes());
    result = rearranged(layout, result.shape, stays_image(layout, axis, result.shape));
    const auto stride = static_cast<std::int64_t>(around.inners * size_of(layout.type));
    const math::Runs runs{.total_bytes = total,
                          .run_bytes = math::Divisor::of(stride),
                          .slab_bytes = around.length * stride,
                          .index_count = math::Divisor::of(product(picked))};
    const Slot indices = program.add_operand(checked_indices(*input.operand, axis, around.length));
    return {{program.add(std::make_shared<RunsAction>(runs), input.slot, {result}, indices)},
            axis > 0 ? Cut::input : Cut::never};
  }

 private:
  PickOptions options_;
};

}  // namespace

std::unique_ptr<const Step> make_tensor_step(const PickOptions& options) {
  return std::make_unique<PickStep>(options);
}

}  // namespace warpline
