#include "ops/tensor/transpose.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "core/error.h"
#include "core/shared_cache.h"
#include "core/thread_pool.h"
#include "ops/tensor/runs_action.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

template <std::size_t kWordBytes, int kWords>
void move_tiles(math::Transposition transposition, const std::uint8_t* source, std::uint8_t* result,
                std::int64_t first, std::int64_t end) {
  constexpr int kVectorBytes = kWordBytes * kWords;
  std::array<std::uint8_t, math::Transposition::stage_bytes(kWordBytes, kVectorBytes)> stage;
  for (std::int64_t tile = first; tile < end; ++tile) {
    const math::Transposition::Origin origin = transposition.origin_of(tile);
    for (int i = 0; i < transposition.vectors_per_tile; ++i)
      std::memcpy(&stage[math::Transposition::staged_at(i * kVectorBytes, kWordBytes)],
                  source + origin.source + transposition.source_offsets[i], kVectorBytes);
    for (int i = 0; i < transposition.vectors_per_tile; ++i) {
      std::uint8_t* vector = result + origin.result + transposition.result_offsets[i];
      for (int word = 0; word < kWords; ++word)
        std::memcpy(vector + word * kWordBytes, &stage[transposition.staged_words[i * kWords + word]],
                    kWordBytes);
    }
  }
}

class TransposeStep final : public Step {
 public:
  explicit TransposeStep(const TransposeOptions& options) : axes_(options.axes) {
    const auto rank = static_cast<int>(axes_.size());
    if (rank > kMostTensorAxes) refuse("`axes` has {} axes, and arrays have up to {}", rank, kMostTensorAxes);
    for (int& axis : axes_) axis += axis < 0 ? rank : 0;
    if (std::set(axes_.begin(), axes_.end()).size() != axes_.size() ||
        std::ranges::any_of(axes_, [&](int axis) { return axis < 0 || axis >= rank; }))
      refuse("`axes` must name each of the array's axes once, as in 0,3,1,2");
  }

  StepTraits traits() const override {
    return tensor_traits("transpose", fmt::format("an array of {} axes", axes_.size()),
                         {"transposed", OutputRole::elements});
  }

  std::optional<Outline> shape(Outline input, const StepInput& /*given*/) const override {
    if (input.shape.size() != axes_.size()) {
      fail(ErrorCode::mismatch, "`axes` has {} axes, and the shape {} has {}", axes_.size(), to_string(input),
           input.rank());
    }
    Outline result = input;
    std::ranges::transform(axes_, result.shape.begin(), [&](int axis) { return input.shape[axis]; });
    // An image stays one if at most its height and width are exchanged.
    result.is_image = input.is_image && (input.rank() == 2 || axes_.back() == input.rank() - 1) &&
                      (input.rank() < 4 || axes_.front() == 0);
    return result;
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override {
    const Layout layout = program.layout(input.slot);
    Annotations annotations = input.annotations;
    if (auto& resolution = annotations.resolution; resolution && !std::ranges::is_sorted(axes_))
      resolution = result.is_image ? std::optional(resolution->transposed()) : std::nullopt;
    for (TransformNote& note : annotations.transforms) {
      for (int& axis : note.axes) axis = static_cast<int>(std::ranges::find(axes_, axis) - axes_.begin());
      note.has_default_axes = note.has_default_axes && (note.axes.empty() || std::ranges::is_sorted(axes_));
    }
    return {.outputs = {plan_transpose(program, input.slot, layout.shape, axes_, result.layout_like(layout))},
            .cut = !axes_.empty() && axes_[0] == 0 ? Cut::input : Cut::never,
            .annotations = {annotations}};
  }

  std::vector<int> axes_;
};

}  // namespace

void TransposeAction::run(const HostCall& call) const {
  const math::Transposition transposition = tables_->bind(tables_->blob().data());
  // Threads take whole layers of tiles. The last two layers overlap, so they go together.
  const std::int64_t layers =
      transposition.axis_count == 0 ? 1 : transposition.axes[transposition.axis_count - 1].tiles.value;
  const std::int64_t parts = std::max<std::int64_t>(layers - 1, 1);
  parallel_for(parts, useful_threads(product(call.input.layout.shape), call.threads),
               [&](std::int64_t first, std::int64_t end) {
                 math::visit_transposition_kind(transposition, [&](auto word, auto words) {
                   move_tiles<sizeof(typename decltype(word)::Type), words.kValue>(
                       transposition, call.input.data.data(), call.outputs[0].data.data(),
                       first * (transposition.tiles / layers),
                       end == parts ? transposition.tiles : end * (transposition.tiles / layers));
                 });
               });
}

Slot plan_transpose(Program& program, Slot slot, const Shape& shape, const std::vector<int>& axes,
                    const Layout& result) {
  static SharedCache<TileTables> tables;
  const Permutation permutation =
      result.bytes() == 0 ? Permutation() : Permutation::of({result.type, shape}, axes);
  if (permutation.moves_nothing()) return plan_copy(program, slot, result);
  return program.add(std::make_shared<TransposeAction>(tables.get(permutation)), slot, {result});
}

std::unique_ptr<const Step> make_tensor_step(const TransposeOptions& options) {
  return std::make_unique<TransposeStep>(options);
}

}  // namespace warpline
