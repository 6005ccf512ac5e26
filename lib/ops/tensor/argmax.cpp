#include "ops/tensor/argmax.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/thread_pool.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

/// The columns that are scanned side by side, so that memory is read in order.
constexpr std::int64_t kColumns = 512;

template <typename T>
std::int64_t argmax_of_line(const T* line, std::int64_t length) {
  std::int64_t index = 0;
  T best = line[0];
  for (std::int64_t i = 1; i < length; ++i) {
    const bool wins = math::beats(line[i], best);
    index = wins ? i : index;
    best = wins ? line[i] : best;
  }
  return index;
}

template <typename T>
void argmax_of_columns(const T* top, const math::Reduction& reduction, std::int64_t columns,
                       std::int64_t* __restrict__ indices) {
  std::array<T, kColumns> best;
  std::copy_n(top, columns, best.begin());
  std::fill_n(indices, columns, 0);
  for (std::int64_t row = 1; row < reduction.length; ++row) {
    const T* values = top + row * reduction.inners;
    for (std::int64_t i = 0; i < columns; ++i) {
      const bool wins = math::beats(values[i], best[i]);
      indices[i] = wins ? row : indices[i];
      best[i] = wins ? values[i] : best[i];
    }
  }
}

class ArgmaxStep final : public Step {
 public:
  explicit ArgmaxStep(const ArgmaxOptions& options) : options_(options) { check_axis_option(options.axis); }

  StepTraits traits() const override {
    StepTraits traits = tensor_traits("argmax", fmt::format("an axis {} that is not empty", options_.axis),
                                      {"indices", OutputRole::indices});
    traits.input.needs_all_samples = true;
    if (options_.values) traits.outputs.push_back({"maxima", OutputRole::elements, "max"});
    return traits;
  }

  std::optional<Outline> shape(Outline input, const StepInput& /*given*/) const override {
    check_tensor_rank(input);
    const int axis = input.require_axis(options_.axis, "axis");
    if (input.shape[axis].most == 0)
      fail(ErrorCode::mismatch, "axis {} of the shape {} is empty, so it has no maximum", axis,
           to_string(input));
    input.shape.erase(input.shape.begin() + axis);
    return Outline{ElementType::i64, std::move(input.shape)};
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override {
    return plan_search<ArgmaxAction>(program, input.slot, options_.axis, result, options_.values);
  }

  ArgmaxOptions options_;
};

}  // namespace

void ArgmaxAction::run(const HostCall& call) const {
  const std::int64_t inners = reduction_.inners;
  const int threads = useful_threads(product(call.input.layout.shape), call.threads);
  math::visit_element_type(call.input.layout.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    auto* indices = call.outputs[0].data.as<std::int64_t>();
    T* maxima = call.outputs.size() > 1 ? call.outputs[1].data.as<T>() : nullptr;
    parallel_for(reduction_.outers * inners, threads, [&](std::int64_t line, std::int64_t end) {
      for (std::int64_t outer = line / inners; line < end; outer += line == (outer + 1) * inners ? 1 : 0) {
        const T* top = call.input.data.as<const T>() + outer * (reduction_.length - 1) * inners + line;
        const std::int64_t columns = std::min({kColumns, (outer + 1) * inners - line, end - line});
        if (inners == 1) {
          indices[line] = argmax_of_line(top, reduction_.length);
        } else {
          argmax_of_columns(top, reduction_, columns, indices + line);
        }
        for (std::int64_t i = 0; maxima != nullptr && i < columns; ++i)
          maxima[line + i] = top[indices[line + i] * inners + i];
        line += columns;
      }
    });
  });
}

std::unique_ptr<const Step> make_tensor_step(const ArgmaxOptions& options) {
  return std::make_unique<ArgmaxStep>(options);
}

}  // namespace warpline
