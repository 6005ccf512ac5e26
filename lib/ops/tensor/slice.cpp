#include "core/error.h"
#include "core/pixel_map.h"
#include "ops/tensor/runs_action.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

class SliceStep final : public Step {
 public:
  explicit SliceStep(const SliceOptions& options) : options_(options) {
    constexpr std::int64_t kFarthest = std::int64_t{1} << 60;
    check_axis_option(options.axis);
    if (options.length < 0) refuse("`length` must not be negative");
    if (options.length > kFarthest || options.start > kFarthest || options.start < -kFarthest ||
        (options.start < 0 && options.start + options.length > 0))
      refuse("`start` {} `length` {} reaches past the end of any axis", options.start, options.length);
  }

  StepTraits traits() const override {
    return tensor_traits(
        "slice", fmt::format("an axis {} with a length of at least {}", options_.axis, least_length()),
        {"slice", OutputRole::elements});
  }

  std::optional<Outline> shape(Outline input, const StepInput& given) const override {
    check_tensor_rank(input);
    if (given.has_needed_part_only) return input;
    const int axis = input.require_axis(options_.axis, "axis");
    if (!input.shape[axis].narrow(Lengths::from(least_length()))) {
      fail(ErrorCode::mismatch, "`start` {} `length` {} is out of bounds for axis {} of the shape {}",
           options_.start, options_.length, axis, to_string(input));
    }
    // A slice that takes a whole axis leaves an image as it is.
    const bool may_take_all = input.shape[axis].least == options_.length;
    input.shape[axis] = Lengths::exactly(options_.length);
    input.is_image = input.is_image && (may_take_all || stays_image(input, axis, input));
    return input;
  }

  std::optional<RowRange> rows_needed(const Layout& whole) const override {
    if (options_.axis != 0 || whole.shape.empty() || whole.shape[0] < least_length() || options_.length == 0)
      return std::nullopt;
    return RowRange{options_.start + (options_.start < 0 ? whole.shape[0] : 0), options_.length};
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override {
    if (input.has_needed_part_only) return {{input.slot}, Cut::input};
    const Layout layout = program.layout(input.slot);
    const int axis = axis_index(options_.axis, layout.shape.size());
    const math::Reduction around = around_axis(layout.shape, axis);
    const Cut cut = axis > 0 ? Cut::input : Cut::never;
    const std::int64_t start = options_.start < 0 ? options_.start + around.length : options_.start;
    StepPlan planned{{input.slot}, cut};
    if (layout.is_image) {
      const auto back = [&](int along) { return axis == along ? static_cast<double>(-start) : 0; };
      planned.maps = {shift_by(back(height_axis(layout) + 1), back(height_axis(layout)))};
    }
    if (options_.length == around.length) return planned;
    const Layout part = result.layout_like(layout);
    const auto stride = static_cast<std::int64_t>(around.inners * size_of(layout.type));
    const math::Runs runs{.total_bytes = static_cast<std::int64_t>(part.bytes()),
                          .run_bytes = math::Divisor::of(options_.length * stride),
                          .slab_bytes = around.length * stride,
                          .start_bytes = start * stride};
    planned.outputs = {program.add(std::make_shared<RunsAction>(runs), input.slot, {part})};
    return planned;
  }

  std::int64_t least_length() const {
    return options_.start < 0 ? -options_.start : options_.start + options_.length;
  }

  SliceOptions options_;
};

}  // namespace

std::unique_ptr<const Step> make_tensor_step(const SliceOptions& options) {
  return std::make_unique<SliceStep>(options);
}

}  // namespace warpline
