#include "ops/polar/gradient_action.h"

#include "core/error.h"
#include "core/layout.h"
#include "core/thread_pool.h"
#include "ops/convert/convert.h"
#include "ops/polar/host_field.h"

namespace warpline {

math::Gradient GradientAction::bind(const Layout& input, const void* source, void* first_output,
                                    void* last_output) const {
  const Pictures from = pictures_of(input);
  return {source,
          input.type,
          from.channels,
          static_cast<int>(from.width),
          static_cast<int>(from.height),
          from.count,
          packed_field(to_, first_output, last_output, precision_for(input.type), from.width)};
}

void GradientAction::run(const HostCall& call) const {
  const math::Gradient gradient = bind(call.input.layout, call.input.data.data(),
                                       call.outputs.front().data.data(), call.outputs.back().data.data());
  const std::int64_t rows = gradient.pictures * gradient.height;
  parallel_for(
      rows, useful_threads(rows * gradient.width, call.threads),
      [&](std::int64_t first, std::int64_t end) { gradient_on_host(gradient, angles_, first, end); });
}

std::vector<Slot> plan_gradient(Program& program, Slot slot, const Layout& points, Packing to,
                                AngleFormat angles, Color background) {
  const Layout layout = program.layout(slot);
  if (!layout.is_image && pictures_of(layout).channels % 2 == 0) {
    fail(ErrorCode::mismatch,
         "an array of {} channels has no gray; add `channels` gray if the last is alpha, or slice one out",
         pictures_of(layout).channels);
  }
  if (pictures_of(layout).channels != 3 || layout.type != ElementType::u8)
    slot = plan_channels(program, plan_sample_type(program, slot), 1, background);
  return program.add_all(std::make_shared<GradientAction>(to, angles), slot, packed_layouts(points, to));
}

}  // namespace warpline
