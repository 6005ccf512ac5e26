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
  explicit PickStep(const PickOptions& options) : axis_(options.axis) { check_axis_option(axis_); }

  StepTraits traits() const override {
    StepTraits traits = tensor_traits(
        "pick", fmt::format("an axis {}, and a result of up to {} axes", axis_, kMostTensorAxes),
        {"picked", OutputRole::elements});
    traits.operands = {{"with", "the indices"}};
    return traits;
  }

  std::optional<Outline> shape(Outline input, const StepInput& given) const override {
    check_tensor_rank(input);
    const int axis = input.require_axis(axis_, "axis");
    const Operand* indices = given.operand("with");
    if (indices == nullptr) return std::nullopt;
    const std::vector<Lengths> picked = Outline::of(indices->layout).shape;
    Outline result = input;
    result.shape.insert(result.shape.erase(result.shape.begin() + axis), picked.begin(), picked.end());
    check_tensor_rank(result);
    result.is_image = stays_image(input, axis, result);
    return result;
  }

  void check_operand(std::string_view /*name*/, const Layout& operand) const override {
    if (is_float(operand.type) || is_complex(operand.type) || operand.type == ElementType::boolean) {
      fail(ErrorCode::mismatch, "indices must be integers, and these are {}{}", name_of(operand.type),
           operand.type == ElementType::boolean ? "; numpy.flatnonzero turns a mask into indices" : "");
    }
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override {
    const Layout layout = program.layout(input.slot);
    const Layout picked = result.layout_like(layout);
    const Operand& given = *input.operand("with");
    const int axis = axis_index(axis_, layout.shape.size());
    const math::Reduction around = around_axis(layout.shape, axis);
    const auto stride = static_cast<std::int64_t>(around.inners * size_of(layout.type));
    const math::Runs runs{.total_bytes = static_cast<std::int64_t>(picked.bytes()),
                          .run_bytes = math::Divisor::of(stride),
                          .slab_bytes = around.length * stride,
                          .index_count = math::Divisor::of(product(given.layout.shape))};
    const Slot indices = program.add_operand(checked_indices(given, axis, around.length));
    return {{program.add(std::make_shared<RunsAction>(runs), input.slot, {picked}, indices)},
            axis > 0 ? Cut::input : Cut::never};
  }

  int axis_;
};

}  // namespace

std::unique_ptr<const Step> make_tensor_step(const PickOptions& options) {
  return std::make_unique<PickStep>(options);
}

}  // namespace warpline
