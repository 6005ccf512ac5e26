#include "ops/tensor/softmax.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/thread_pool.h"
#include "kernels/tensor/softmax.h"
#include "ops/convert/convert.h"
#include "ops/tensor/host_exp.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

/// This many elements are worked on together, so that they stay in the cache from one pass to the next.
constexpr std::int64_t kStretch = 1024;

template <typename Real>
void convert_elements(const Payload& input, std::int64_t first, std::int64_t count, Real* converted) {
  if (input.layout.type == ElementType::f16) {
    const auto* source = input.data.as<const math::Half>() + first;
    std::transform(source, source + count, converted,
                   [](math::Half value) { return static_cast<Real>(value); });
  } else if (const Real* source = input.data.as<const Real>() + first; source != converted) {
    std::copy_n(source, count, converted);
  }
}

Slot plan_floats(Program& program, Slot slot) {
  return is_float(program.layout(slot).type) ? slot : plan_cast(program, slot, ElementType::f32);
}

/// Folds a line into several totals side by side, which the compiler may keep in vectors.
template <typename Total, typename Real, typename Fold>
Total fold_line(std::span<Real> line, Total start, Fold fold) {
  constexpr std::size_t kLanes = 16;
  Total total = start;
  if (line.size() >= 2 * kLanes) {
    std::array<Total, kLanes> lanes;
    lanes.fill(start);
    for (; line.size() >= kLanes; line = line.subspan(kLanes)) {
      for (std::size_t i = 0; i < kLanes; ++i) lanes[i] = fold(lanes[i], static_cast<Total>(line[i]));
    }
    for (const Total lane : lanes) total = fold(total, lane);
  }
  for (const Real value : line) total = fold(total, static_cast<Total>(value));
  return total;
}

template <typename Real>
void softmax_of_lines(std::span<Real> lines, std::size_t length) {
  for (std::size_t first = 0; first < lines.size(); first += length) {
    const std::span line = lines.subspan(first, length);
    const Real shift =
        math::softmax_shift(fold_line(line, line[0], [](Real a, Real b) { return math::greater(a, b); }));
    for (Real& value : line) value -= shift;
  }
  exponentiate(lines);
  for (std::size_t first = 0; first < lines.size(); first += length) {
    const std::span line = lines.subspan(first, length);
    const auto scale = static_cast<Real>(1 / fold_line(line, 0.0, std::plus()));
    for (Real& value : line) value *= scale;
  }
}

/// Takes up to `kStretch` lines that lie side by side from `top` on.
template <typename Real>
void softmax_of_columns(Real* top, const math::Reduction& shape, std::int64_t columns) {
  const auto for_each_row = [&](auto visit) {
    for (std::int64_t row = 0; row < shape.length; ++row) visit(top + row * shape.inners);
  };
  std::array<Real, kStretch> factors;
  std::array<double, kStretch> sums;
  std::copy_n(top, columns, factors.begin());
  std::fill_n(sums.begin(), columns, 0);
  for_each_row([&](const Real* row) {
    for (std::int64_t i = 0; i < columns; ++i) factors[i] = math::greater(factors[i], row[i]);
  });
  for_each_row([&](Real* row) {
    for (std::int64_t i = 0; i < columns; ++i) row[i] -= math::softmax_shift(factors[i]);
    if (columns < shape.inners) exponentiate(std::span(row, columns));
  });
  if (columns == shape.inners) exponentiate(std::span(top, shape.length * columns));
  for_each_row([&](const Real* row) {
    for (std::int64_t i = 0; i < columns; ++i) sums[i] += row[i];
  });
  for (std::int64_t i = 0; i < columns; ++i) factors[i] = static_cast<Real>(1 / sums[i]);
  for_each_row([&](Real* row) {
    for (std::int64_t i = 0; i < columns; ++i) row[i] *= factors[i];
  });
}

template <typename Real>
void softmax_on_host(const Payload& input, const math::Reduction& shape, Real* result, int threads) {
  parallel_for(shape.outers * shape.inners, threads, [&](std::int64_t line, std::int64_t end) {
    while (line < end) {
      const std::int64_t inner = line % shape.inners;
      const std::int64_t top = (line - inner) * shape.length + inner;
      const std::int64_t count =
          std::min(end - line, shape.inners == 1 ? divide_up(kStretch, shape.length)
                                                 : std::min(kStretch, shape.inners - inner));
      if (shape.inners == 1) {
        convert_elements(input, top, count * shape.length, result + top);
        softmax_of_lines(std::span(result + top, count * shape.length), shape.length);
      } else {
        for (std::int64_t row = 0; row < shape.length; ++row)
          convert_elements(input, top + row * shape.inners, count, result + top + row * shape.inners);
        softmax_of_columns(result + top, shape, count);
      }
      line += count;
    }
  });
}

template <typename Real>
void sigmoid_on_host(const Payload& input, Real* result, int threads) {
  const std::int64_t elements = product(input.layout.shape);
  parallel_for(divide_up(elements, kStretch), threads, [&](std::int64_t stretch, std::int64_t end) {
    std::array<Real, kStretch> powers;
    for (; stretch < end; ++stretch) {
      const std::int64_t count = std::min(kStretch, elements - stretch * kStretch);
      Real* values = result + stretch * kStretch;
      convert_elements(input, stretch * kStretch, count, values);
      for (std::int64_t i = 0; i < count; ++i) powers[i] = -std::abs(values[i]);
      exponentiate(std::span(powers).first(count));
      for (std::int64_t i = 0; i < count; ++i) values[i] = math::logistic(values[i], powers[i]);
    }
  });
}

class SoftmaxStep final : public Step {
 public:
  explicit SoftmaxStep(const SoftmaxOptions& options) : axis_(options.axis) { check_axis_option(axis_); }

  StepTraits traits() const override {
    StepTraits traits = tensor_traits("softmax", fmt::format("real numbers with an axis {}", axis_),
                                      {"probabilities", OutputRole::floats});
    traits.input.needs_all_samples = true;
    return traits;
  }

  std::optional<Outline> shape(Outline input, const StepInput& /*given*/) const override {
    check_real_tensor(input);
    input.require_axis(axis_, "axis");
    return Outline{precision_for(input.type), std::move(input.shape)};
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override {
    const Slot floats = plan_floats(program, input.slot);
    const Layout layout = program.layout(floats);
    const int axis = axis_index(axis_, layout.shape.size());
    const auto action =
        std::make_shared<SoftmaxAction>(around_axis(layout.shape, axis), layout.type == result.type);
    return {{program.add(action, floats, {result.layout()})}, axis > 0 ? Cut::input : Cut::never};
  }

  int axis_;
};

class SigmoidStep final : public Step {
 public:
  StepTraits traits() const override {
    return tensor_traits("sigmoid", "real numbers", {"probabilities", OutputRole::floats});
  }

  std::optional<Outline> shape(Outline input, const StepInput& /*given*/) const override {
    check_real_tensor(input);
    return Outline{precision_for(input.type), std::move(input.shape)};
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override {
    const Slot floats = plan_floats(program, input.slot);
    const auto action = std::make_shared<SigmoidAction>(program.layout(floats).type == result.type);
    return {{program.add(action, floats, {result.layout()})}, result.rank() > 0 ? Cut::input : Cut::never};
  }
};

}  // namespace

void SoftmaxAction::run(const HostCall& call) const {
  math::visit_precision(call.outputs[0].layout.type, [&](auto type) {
    softmax_on_host(call.input, reduction_, call.outputs[0].data.as<typename decltype(type)::Type>(),
                    useful_threads(product(call.input.layout.shape), call.threads));
  });
}

void SigmoidAction::run(const HostCall& call) const {
  math::visit_precision(call.outputs[0].layout.type, [&](auto type) {
    sigmoid_on_host(call.input, call.outputs[0].data.as<typename decltype(type)::Type>(),
                    useful_threads(product(call.input.layout.shape), call.threads));
  });
}

std::unique_ptr<const Step> make_tensor_step(const SoftmaxOptions& options) {
  return std::make_unique<SoftmaxStep>(options);
}

std::unique_ptr<const Step> make_tensor_step(const SigmoidOptions& /*options*/) {
  return std::make_unique<SigmoidStep>();
}

}  // namespace warpline
