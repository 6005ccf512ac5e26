#include "ops/tensor/nms.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/error.h"
#include "ops/convert/convert.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

/// The boxes of one class that have been kept. They lie in groups, edge by edge, so that the test whether any
/// of a group can overlap a box by enough runs on vectors.
template <typename Real>
class KeptBoxes {
 public:
  void clear() {
    groups_.clear();
    count_ = 0;
  }

  void add(const math::Box<Real>& box) {
    if (count_ % kGroup == 0) groups_.emplace_back();
    for (int edge = 0; edge < 4; ++edge) groups_.back()[edge][count_ % kGroup] = box.items[edge];
    ++count_;
  }

  bool any_overlaps(const math::Box<Real>& box, double iou) const {
    // The intersection is above `iou` of the union only if its sides are above `iou` of this box's too. The
    // margin is for rounding.
    const auto [left, top, right, bottom] = box.items;
    const Real least_width = static_cast<Real>(0.99 * iou) * (right - left);
    const Real least_height = static_cast<Real>(0.99 * iou) * (bottom - top);
    for (const Group& group : groups_) {
      int near = 0;
      for (std::size_t i = 0; i < kGroup; ++i) {
        near |= static_cast<int>(math::lesser(group[2][i], right) - math::greater(group[0][i], left) >
                                 least_width) &
                static_cast<int>(math::lesser(group[3][i], bottom) - math::greater(group[1][i], top) >
                                 least_height);
      }
      for (std::size_t i = 0; near != 0 && i < kGroup; ++i) {
        if (math::overlaps<Real>({{group[0][i], group[1][i], group[2][i], group[3][i]}}, box, iou))
          return true;
      }
    }
    return false;
  }

 private:
  static constexpr std::size_t kGroup = 32;
  /// Its unused places hold boxes of no area.
  using Group = std::array<std::array<Real, kGroup>, 4>;

  std::vector<Group> groups_;
  std::size_t count_ = 0;
};

template <typename Real>
struct Candidate {
  math::Box<Real> box;
  math::BestClass<Real> best;
  std::int64_t row;

  bool precedes(const Candidate& other) const {
    return best.score != other.best.score ? best.score > other.best.score : row < other.row;
  }
};

template <typename Real>
void suppress_on_host(const math::Suppression& suppression, const HostCall& call) {
  math::SuppressionVerdict verdict;
  std::vector<Candidate<Real>> candidates;
  for (std::int64_t row = suppression.boxes - 1; row >= 0; --row) {
    Candidate<Real> candidate{
        {},
        math::best_class(call.second.data.as<const Real>() + row * suppression.classes, suppression.classes),
        row};
    if (std::isnan(candidate.best.score)) verdict.first_nan_score = row;
    if (!(candidate.best.score >= static_cast<Real>(suppression.min_score))) continue;
    std::copy_n(call.input.data.as<const Real>() + 4 * row, 4, candidate.box.items);
    if (!math::is_sound(candidate.box)) verdict.first_bad_box = row;
    candidates.push_back(candidate);
  }
  if (const std::optional<InputError> failure = failure_of(verdict)) throw InputError(*failure);

  std::ranges::sort(candidates, [](const Candidate<Real>& a, const Candidate<Real>& b) {
    return a.best.number != b.best.number ? a.best.number < b.best.number : a.precedes(b);
  });
  KeptBoxes<Real> of_class;
  std::size_t kept = 0;
  for (const Candidate<Real> candidate : candidates) {
    if (kept > 0 && candidates[kept - 1].best.number != candidate.best.number) of_class.clear();
    if (of_class.any_overlaps(candidate.box, suppression.iou)) continue;
    of_class.add(candidate.box);
    candidates[kept++] = candidate;
  }
  candidates.resize(kept);
  std::ranges::sort(candidates, &Candidate<Real>::precedes);

  Real* cell = call.outputs[0].data.as<Real>();
  for (const Candidate<Real>& candidate : candidates) {
    cell = std::copy_n(candidate.box.items, 4, cell);
    *cell++ = candidate.best.score;
    *cell++ = static_cast<Real>(candidate.best.number);
  }
  call.outputs[0].layout.shape[0] = std::ssize(candidates);
}

/// NumPy and torch round a number to the type of the floats that they compare it with.
double as_score(double value, ElementType type) {
  if (type == ElementType::f16) return static_cast<double>(math::Half::nearest(static_cast<float>(value)));
  return type == ElementType::f32 ? static_cast<float>(value) : value;
}

class NmsStep final : public Step {
 public:
  explicit NmsStep(NmsOptions options) : options_(std::move(options)) {
    if (!(options_.iou >= 0 && options_.iou <= 1)) refuse("`iou` must be from 0 to 1, as in `iou` 0.5");
    if (options_.min_score && !(std::abs(*options_.min_score) <= std::numeric_limits<float>::max()))
      refuse("`min_score` must be finite in f32");
  }

  StepTraits traits() const override {
    StepTraits traits = tensor_traits("nms", "real corners of the shape (K, 4) for its K scores",
                                      {"detections", OutputRole::floats});
    traits.operands = {{"with", "the scores"}};
    traits.device = {.is_same_on_any_device = true, .core_seconds_per_input = 0.005};
    traits.has_variable_length = true;
    return traits;
  }

  std::optional<Outline> shape(Outline input, const StepInput& given) const override {
    check_real_tensor(input);
    // A network's output for one picture is often a batch of one.
    const bool is_batch = input.rank() == 3 && input.shape[0].narrow(Lengths::exactly(1));
    if ((input.rank() != 2 && !is_batch) || !input.narrow_last_axis(4))
      fail(ErrorCode::mismatch, "boxes must have the shape (K, 4) or (1, K, 4), and these have {}",
           to_string(input));
    Lengths count = input.shape[is_batch ? 1 : 0];
    const Operand* scores = given.operand("with");
    if (scores != nullptr) {
      const Shape& shape = scores->layout.shape;
      const bool suits = is_batch ? shape.size() > 1 && shape[0] == 1 : shape.size() < 3;
      if (!suits || !count.narrow(Lengths::exactly(shape[is_batch ? 1 : 0])))
        fail(ErrorCode::mismatch, "its boxes have the shape {}, and the scores of `with` have {}",
             to_string(input), to_string(shape));
    }
    const bool has_f64 = scores != nullptr && scores->layout.type == ElementType::f64;
    return Outline{has_f64 ? ElementType::f64 : precision_for(input.type),
                   {count, Lengths::exactly(math::kDetectionColumns)}};
  }

  void check_operand(std::string_view /*name*/, const Layout& operand) const override {
    const Shape& shape = operand.shape;
    if (is_complex(operand.type) || shape.empty() || shape.size() > 3) {
      fail(ErrorCode::mismatch, "scores must be real and of the shape (K,) or (K, C), and these are {} {}",
           name_of(operand.type), to_string(shape));
    }
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override {
    const Operand& given = *input.operand("with");
    // A class's number must be exact in f32.
    constexpr std::int64_t kMostClasses = 1 << 24;
    const bool has_classes = given.layout.shape.size() == program.layout(input.slot).shape.size();
    const std::int64_t classes = has_classes ? given.layout.shape.back() : 1;
    if (classes < 1 || classes > kMostClasses)
      fail(ErrorCode::mismatch, "`with` has scores for {} classes, and must have from 1 to {}", classes,
           kMostClasses);
    const math::Suppression suppression{options_.iou,
                                        as_score(options_.min_score.value_or(-HUGE_VAL), given.layout.type),
                                        result.shape[0].least, static_cast<int>(classes)};
    const Slot boxes = plan_cast(program, input.slot, result.type);
    const Slot scores = plan_cast(program, program.add_operand(given), result.type);
    return {{program.add(std::make_shared<NmsAction>(suppression), boxes, {result.layout()}, scores)}};
  }

  NmsOptions options_;
};

}  // namespace

std::optional<InputError> failure_of(const math::SuppressionVerdict& verdict) {
  if (verdict.first_nan_score != math::SuppressionVerdict::kNone)
    return InputError(ErrorCode::mismatch,
                      message("row {} of `with` has a score that is NaN", verdict.first_nan_score));
  if (verdict.first_bad_box == math::SuppressionVerdict::kNone) return std::nullopt;
  return InputError(
      ErrorCode::mismatch,
      message("the box in row {} is inverted, NaN or infinite; a box is its corners x1, y1, x2 and y2",
              verdict.first_bad_box));
}

void NmsAction::run(const HostCall& call) const {
  math::visit_precision(call.outputs[0].layout.type, [&](auto type) {
    suppress_on_host<typename decltype(type)::Type>(suppression_, call);
  });
}

std::unique_ptr<const Step> make_tensor_step(const NmsOptions& options) {
  return std::make_unique<NmsStep>(options);
}

}  // namespace warpline
