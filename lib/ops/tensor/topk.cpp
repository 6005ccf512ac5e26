#include "ops/tensor/topk.h"

#include <algorithm>

#include "core/error.h"
#include "core/thread_pool.h"
#include "kernels/tensor/ranking.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

/// This many neighbouring lines are read together, so that memory is read by whole cache lines.
constexpr std::int64_t kLinesTogether = 16;

/// Keeps the K greatest keys of a line. Once it has had to drop some, most later ones fail one comparison.
class Selection {
 public:
  explicit Selection(std::size_t k) : k_(k) {}

  static std::size_t capacity_for(std::size_t k) { return 2 * k + 8; }

  void restart() {
    held_.clear();
    has_bar_ = false;
  }

  /// Keys must come in the order of their indices.
  void offer(std::uint64_t key, std::int64_t index) {
    if (key <= bar_ && has_bar_) return;
    held_.push_back({key, index});
    if (held_.size() == capacity_for(k_)) drop_worst();
  }

  std::span<const math::WideRanked> sorted() {
    drop_worst();
    std::ranges::sort(held_, kPrecedes);
    return held_;
  }

 private:
  static constexpr auto kPrecedes = [](const math::WideRanked& a, const math::WideRanked& b) {
    return a.precedes(b);
  };

  void drop_worst() {
    std::ranges::nth_element(held_, held_.begin() + static_cast<std::ptrdiff_t>(k_) - 1, kPrecedes);
    held_.resize(k_);
    bar_ = held_.back().key;
    has_bar_ = true;
  }

  std::size_t k_;
  std::vector<math::WideRanked> held_;
  std::uint64_t bar_ = 0;
  bool has_bar_ = false;
};

template <typename Word>
void select_lines(const HostCall& call, math::Reduction shape, std::int64_t k, std::int64_t line,
                  std::int64_t end) {
  const math::Ordering ordering = math::Ordering::of(call.input.layout.type);
  std::vector<Selection> selections(std::min(kLinesTogether, shape.inners), Selection(k));
  while (line < end) {
    const std::int64_t inner = line % shape.inners;
    const std::int64_t columns = std::min({kLinesTogether, shape.inners - inner, end - line});
    const Word* top = call.input.data.as<const Word>() + (line - inner) * shape.length + inner;
    constexpr std::int64_t kRowsTogether = 256;
    for (std::int64_t first = 0; first < shape.length; first += kRowsTogether) {
      for (std::int64_t i = 0; i < columns; ++i) {
        Selection& selection = selections[i];
        for (std::int64_t row = first; row < std::min(first + kRowsTogether, shape.length); ++row)
          selection.offer(ordering.key_of<std::uint64_t>(top[row * shape.inners + i]), row);
      }
    }
    for (std::int64_t i = 0; i < columns; ++i) {
      std::int64_t place = (line - inner) * k + inner + i;
      for (const math::WideRanked& entry : selections[i].sorted()) {
        call.outputs[0].data.as<std::int64_t>()[place] = entry.index;
        if (call.outputs.size() > 1)
          call.outputs[1].data.as<Word>()[place] = top[entry.index * shape.inners + i];
        place += shape.inners;
      }
      selections[i].restart();
    }
    line += columns;
  }
}

class TopkStep final : public Step {
 public:
  explicit TopkStep(const TopkOptions& options) : options_(options) {
    check_axis_option(options.axis);
    if (options.k < 1) refuse("`k` must be at least 1");
  }

  StepTraits traits() const override {
    StepTraits traits = tensor_traits(
        "topk", fmt::format("real numbers with an axis {} of at least {}", options_.axis, options_.k),
        {"indices", OutputRole::indices});
    traits.input.needs_all_samples = true;
    if (options_.values) traits.outputs.push_back({"values", OutputRole::elements, "max"});
    return traits;
  }

  std::optional<Outline> shape(Outline input, const StepInput& /*given*/) const override {
    check_real_tensor(input);
    const int axis = input.require_axis(options_.axis, "axis");
    if (input.shape[axis].most < options_.k) {
      fail(ErrorCode::mismatch, "`k` {} is more than the {} values along axis {} of the shape {}", options_.k,
           input.shape[axis].most, axis, to_string(input));
    }
    input.shape[axis] = Lengths::exactly(options_.k);
    return Outline{ElementType::i64, std::move(input.shape)};
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override {
    return plan_search<TopkAction>(program, input.slot, options_.axis, result, options_.values, options_.k);
  }

  TopkOptions options_;
};

}  // namespace

std::size_t TopkAction::scratch_bytes(int threads) const {
  const std::int64_t lines =
      std::min(threads * std::min(kLinesTogether, reduction_.inners), reduction_.outers * reduction_.inners);
  return lines * std::min<std::size_t>(Selection::capacity_for(k_), reduction_.length) *
         sizeof(math::WideRanked);
}

void TopkAction::run(const HostCall& call) const {
  const int threads = useful_threads(product(call.input.layout.shape), call.threads);
  math::Ordering::of(call.input.layout.type).visit_any_word([&](auto word) {
    parallel_for(reduction_.outers * reduction_.inners, threads, [&](std::int64_t first, std::int64_t end) {
      select_lines<typename decltype(word)::Type>(call, reduction_, k_, first, end);
    });
  });
}

std::unique_ptr<const Step> make_tensor_step(const TopkOptions& options) {
  return std::make_unique<TopkStep>(options);
}

}  // namespace warpline
