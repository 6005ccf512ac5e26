#include "ops/tensor/multiply.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/thread_pool.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

/// `shape` with axes of length 1 put before it, up to `rank`.
template <typename Length>
std::vector<Length> padded(std::vector<Length> shape, std::size_t rank, Length one) {
  shape.insert(shape.begin(), std::max(rank, shape.size()) - shape.size(), one);
  return shape;
}

math::Broadcast broadcast_of(const Shape& own, const Shape& result) {
  const Shape shape = padded<std::int64_t>(own, result.size(), 1);
  const std::int64_t total = product(result);
  math::Broadcast broadcast{.run = total};
  std::int64_t inner = 1;
  std::int64_t stride = 1;
  for (auto axis = std::ssize(result) - 1; inner < total;) {
    while (result[axis] == 1) --axis;
    const bool is_repeated = shape[axis] == 1;
    std::int64_t length = 1;
    for (; axis >= 0 && (result[axis] == 1 || (shape[axis] == 1) == is_repeated); --axis)
      length *= result[axis];
    if (inner == 1) broadcast = {.run = length, .step = is_repeated ? 0 : 1};
    if (!is_repeated) {
      broadcast.terms[broadcast.term_count++] = {math::Divisor::of(inner),
                                                 math::Divisor::of(axis < 0 ? 0 : length), stride};
      stride *= length;
    }
    inner *= length;
  }
  return broadcast;
}

/// NumPy's promotion, once integers have become floats.
ElementType product_type(ElementType left, ElementType right) {
  using enum ElementType;
  if (left == f16 && right == f16) return f16;
  const auto is_wide = [](ElementType type) { return real_type_of(type) != f32 && size_of(type) > 2; };
  if (is_complex(left) || is_complex(right)) return is_wide(left) || is_wide(right) ? c128 : c64;
  return is_wide(left) || is_wide(right) ? f64 : f32;
}

/// The factor's values for `count` elements of the result from `first` on.
template <typename Product>
void expand(const math::Factor& factor, std::int64_t first, std::int64_t count,
            Product* __restrict__ values) {
  const math::Broadcast broadcast = factor.broadcast;
  math::visit_element_type(factor.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    if constexpr (math::kPromotes<T, Product>) {
      std::int64_t run = broadcast.run - first % broadcast.run;
      for (std::int64_t done = 0; done < count; done += std::exchange(run, broadcast.run)) {
        const T* from = static_cast<const T*>(factor.data) + broadcast.offset_of(first + done);
        run = std::min(run, count - done);
        if (broadcast.step == 0) {
          std::fill_n(values + done, run, math::promoted<Product>(*from));
        } else {
          for (std::int64_t i = 0; i < run; ++i) values[done + i] = math::promoted<Product>(from[i]);
        }
      }
    }
  });
}

class MultiplyStep final : public Step {
 public:
  explicit MultiplyStep(MultiplyOptions options) : options_(std::move(options)) {
    check_has_with(options_.with, "the factors");
  }

  StepTraits traits() const override {
    StepTraits traits = tensor_traits("multiply", message("a shape that broadcasts with that of `with`"),
                                      Yield::floats, options_.with);
    traits.transform = TransformRole::filter;
    return traits;
  }

  Outlines outline(Outline input, const Layout* operand) const override {
    if (input.rank() > kMostTensorAxes) return {};
    if (operand == nullptr) return any_array();
    Outline result{padded(input.shape, operand->shape.size(), Lengths::exactly(1)),
                   input.is_complex || is_complex(operand->type)};
    auto own = result.shape.end() - std::ssize(operand->shape);
    for (const std::int64_t length : operand->shape) {
      Lengths& lengths = *own++;
      if (length == 1) continue;
      if (!Lengths(lengths).narrow(Lengths::exactly(1)) && !lengths.narrow(Lengths::exactly(length)))
        return {};
      lengths = Lengths::exactly(length);
    }
    return {result};
  }

  void check_operand(const Layout& operand) const override { tensor_layout(operand); }

  StepPlan plan(Program& program, const StepInput& input) const override {
    const Layout left = tensor_layout(program.layout(input.slot));
    const Layout& right = input.operand->layout;
    Layout result{product_type(left.type, right.type),
                  padded<std::int64_t>(left.shape, right.shape.size(), 1)};
    const Shape others = padded<std::int64_t>(right.shape, left.shape.size(), 1);
    for (std::size_t axis = 0; axis < others.size(); ++axis) {
      if (result.shape[axis] == 1) result.shape[axis] = others[axis];
      if (others[axis] != 1 && others[axis] != result.shape[axis]) {
        fail(ErrorCode::mismatch,
             "the shape {} does not broadcast with that of `with`, {}: from the last axis on, lengths must "
             "be equal or 1, so a mask for (H, W, C) is (H, W, 1)",
             to_string(left.shape), to_string(right.shape));
      }
    }
    // The action counts the result's elements, which must not overflow.
    result.bytes();
    const bool keeps_rows =
        !left.shape.empty() && left.shape.size() == others.size() && left.shape[0] == result.shape[0];
    const Slot factors = program.add_operand(*input.operand);
    return {
        {program.add(std::make_shared<MultiplyAction>(left, right, result), input.slot, {result}, factors)},
        !keeps_rows      ? Cut::never
        : others[0] == 1 ? Cut::input
                         : Cut::input_and_operand};
  }

 private:
  MultiplyOptions options_;
};

}  // namespace

MultiplyAction::MultiplyAction(const Layout& left, const Layout& right, const Layout& result)
    : left_(broadcast_of(left.shape, result.shape)),
      right_(broadcast_of(right.shape, result.shape)),
      is_left_like_result_(size_of(left.type) == size_of(result.type)) {}

void MultiplyAction::run(const HostCall& call) const {
  constexpr std::int64_t kChunk = 512;
  const math::Factor left{call.input.data.data(), call.input.layout.type, left_};
  const math::Factor right{call.second.data.data(), call.second.layout.type, right_};
  const std::int64_t total = product(call.outputs[0].layout.shape);
  math::visit_product_type(call.outputs[0].layout.type, [&](auto type) {
    using Product = typename decltype(type)::Type;
    parallel_for(total, useful_threads(total, call.threads), [&](std::int64_t first, std::int64_t end) {
      std::array<Product, kChunk> lefts;
      std::array<Product, kChunk> rights;
      for (; first < end; first += kChunk) {
        const std::int64_t count = std::min(kChunk, end - first);
        expand(left, first, count, lefts.data());
        expand(right, first, count, rights.data());
        Product* results = call.outputs[0].data.as<Product>() + first;
        for (std::int64_t i = 0; i < count; ++i) results[i] = lefts[i] * rights[i];
      }
    });
  });
}

std::unique_ptr<const Step> make_tensor_step(const MultiplyOptions& options) {
  return std::make_unique<MultiplyStep>(options);
}

}  // namespace warpline
