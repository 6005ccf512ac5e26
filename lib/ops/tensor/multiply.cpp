#include "ops/tensor/multiply.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/thread_pool.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

/// Returns `shape` with axes of length 1 put before it, up to `rank`.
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

/// Fills `values` with the factor's values for `count` elements of the result from `first` on.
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

std::string_view mask_advice(Outline input) {
  if (input.is_image || input.rank() < 3 || !input.narrow_last_axis(2))
    return "a mask for (H, W, C) is (H, W, 1), and one for a gray (H, W) is (H, W)";
  return "a mask for a spectrum (H, W, C, 2) is (H, W, 1, 2), and one for a gray (H, W, 2) is (H, W, 2), "
         "with 1 for each angle";
}

class MultiplyStep final : public Step {
 public:
  StepTraits traits() const override {
    StepTraits traits = tensor_traits("multiply",
                                      message("a shape that broadcasts with that of `with` (a spectrum takes "
                                              "(H, W, 1, 2), or if gray (H, W, 2))"),
                                      {"product", OutputRole::floats});
    traits.operands = {{"with", "the factors"}};
    traits.transform.role = TransformRole::filter;
    return traits;
  }

  std::optional<Outline> shape(Outline input, const StepInput& given) const override {
    check_tensor_rank(input);
    const Operand* factors = given.operand("with");
    if (factors == nullptr) return std::nullopt;
    const Layout& right = factors->layout;
    Outline result{product_type(input.type, right.type),
                   padded(input.shape, right.shape.size(), Lengths::exactly(1))};
    auto own = result.shape.end() - std::ssize(right.shape);
    for (const std::int64_t length : right.shape) {
      Lengths& lengths = *own++;
      if (length == 1) continue;
      if (!Lengths(lengths).narrow(Lengths::exactly(1)) && !lengths.narrow(Lengths::exactly(length))) {
        fail(ErrorCode::mismatch,
             "the shape {} does not broadcast with that of `with`, {}: from the last axis on, lengths must "
             "be equal or 1, so {}",
             to_string(input), to_string(right.shape), mask_advice(input));
      }
      lengths = Lengths::exactly(length);
    }
    return result;
  }

  void check_operand(std::string_view /*name*/, const Layout& operand) const override {
    check_tensor_rank(Outline::of(operand));
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override {
    const Layout left = program.layout(input.slot);
    const Operand& factors = *input.operand("with");
    const Layout& right = factors.layout;
    const Layout products = result.layout();
    // The action counts the result's elements, which must not overflow.
    products.bytes();
    const auto has_own_rows = [&](const Shape& shape) {
      return !shape.empty() && shape.size() == products.shape.size() && shape[0] == products.shape[0];
    };
    return {{program.add(std::make_shared<MultiplyAction>(left, right, products), input.slot, {products},
                         program.add_operand(factors))},
            !has_own_rows(left.shape)                          ? Cut::never
            : has_own_rows(right.shape) && right.shape[0] != 1 ? Cut::input_and_operands
                                                               : Cut::input};
  }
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

std::unique_ptr<const Step> make_tensor_step(const MultiplyOptions& /*options*/) {
  return std::make_unique<MultiplyStep>();
}

}  // namespace warpline
