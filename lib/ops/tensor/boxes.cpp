#include "ops/tensor/boxes.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/thread_pool.h"
#include "ops/convert/convert.h"
#include "ops/tensor/tensor_step.h"

namespace warpline {
namespace {

/// Host memory may be aligned for its elements only.
template <typename T>
math::Box<T> box_at(const Buffer& boxes, std::int64_t index) {
  math::Box<T> box;
  std::copy_n(boxes.as<const T>() + 4 * index, 4, box.items);
  return box;
}

class BoxesStep final : public Step {
 public:
  explicit BoxesStep(BoxesOptions options) : options_(std::move(options)) {
    if (std::min({options_.net_width, options_.net_height, options_.image_width, options_.image_height}) < 1)
      refuse("`net_size` and `image_size` each need two sides from 1, as in 1248x384");
    if (!std::isfinite(options_.shift.x) || !std::isfinite(options_.shift.y))
      refuse("`shift` must be finite");
  }

  StepTraits traits() const override {
    StepTraits traits = tensor_traits("boxes", "real deltas of the shape (..., K, 4) for its K anchors",
                                      {"boxes", OutputRole::floats});
    traits.operands = {{"with", "the anchors"}};
    return traits;
  }

  std::optional<Outline> shape(Outline input, const StepInput& given) const override {
    check_tensor_rank(input);
    const Operand* anchors = given.operand("with");
    const Lengths count = anchors != nullptr ? Lengths::exactly(anchors->layout.shape[0]) : Lengths();
    if (input.rank() < 2 || !input.narrow_last_axis(4) || !input.shape[input.rank() - 2].narrow(count) ||
        is_complex(input.type)) {
      fail(ErrorCode::mismatch,
           "deltas for {0} anchors must be real and of the shape (..., {0}, 4), and these are {1} {2}",
           count.least, name_of(input.type), to_string(input));
    }
    return Outline{precision_for(input.type), std::move(input.shape)};
  }

  void check_operand(std::string_view /*name*/, const Layout& operand) const override {
    if (operand.shape.size() != 2 || operand.shape[1] != 4 || is_complex(operand.type)) {
      fail(ErrorCode::mismatch, "anchors must be real and of the shape (K, 4), and these are {} {}",
           name_of(operand.type), to_string(operand.shape));
    }
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override {
    const auto axis = [](std::int64_t net, std::int64_t image, double shift) {
      return math::BoxDecoding::Axis{static_cast<double>(image) / static_cast<double>(net), shift,
                                     static_cast<double>(image - 1)};
    };
    const math::BoxDecoding decoding{{axis(options_.net_width, options_.image_width, options_.shift.x),
                                      axis(options_.net_height, options_.image_height, options_.shift.y)}};
    const Slot anchors = plan_cast(program, program.add_operand(*input.operand("with")), result.type);
    const bool keeps_type = program.layout(input.slot).type == result.type;
    return {{program.add(std::make_shared<BoxesAction>(decoding, keeps_type), input.slot, {result.layout()},
                         anchors)},
            result.rank() > 2 ? Cut::input : Cut::input_and_operands};
  }

  BoxesOptions options_;
};

}  // namespace

void BoxesAction::run(const HostCall& call) const {
  const std::int64_t anchors = call.second.layout.shape[0];
  const std::int64_t elements = product(call.input.layout.shape);
  math::visit_real_type(call.input.layout.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    using Real = math::FloatFor<T>;
    parallel_for(
        elements / 4, useful_threads(elements, call.threads), [&](std::int64_t box, std::int64_t end) {
          for (std::int64_t anchor = box % anchors; box < end;
               ++box, anchor = anchor + 1 == anchors ? 0 : anchor + 1) {
            const math::Box<Real> corners = decoding_.decode(
                math::box_as<Real>(box_at<T>(call.input.data, box)), box_at<Real>(call.second.data, anchor));
            std::copy_n(corners.items, 4, call.outputs[0].data.as<Real>() + 4 * box);
          }
        });
  });
}

std::unique_ptr<const Step> make_tensor_step(const BoxesOptions& options) {
  return std::make_unique<BoxesStep>(options);
}

}  // namespace warpline
