#include "ops/polar/field_action.h"

#include "core/layout.h"
#include "core/thread_pool.h"
#include "ops/polar/host_field.h"

namespace warpline {

std::vector<Layout> packed_layouts(const Layout& points, Packing packing) {
  Layout layout{points.type, points.shape};
  if (packing == Packing::interleaved) layout.shape.push_back(2);
  return {packing == Packing::planar ? 2U : 1U, layout};
}

bool FieldAction::works_in_place() const {
  return (recipe_.from == Packing::interleaved) == (recipe_.to == Packing::interleaved);
}

FieldConversion FieldAction::bind(const void* input, const void* second, void* first_output,
                                  void* last_output) const {
  const ElementType type = recipe_.points.type;
  const std::int64_t count = product(recipe_.points.shape);
  return {type,
          count,
          1,
          packed_field(recipe_.from, input, second, type, count),
          packed_field(recipe_.to, first_output, last_output, type, count),
          recipe_.inverse,
          recipe_.angles};
}

void FieldAction::run(const HostCall& call) const {
  const FieldConversion whole = bind(call.input.data.data(), call.second.data.data(),
                                     call.outputs.front().data.data(), call.outputs.back().data.data());
  parallel_for(whole.width, useful_threads(whole.width, call.threads),
               [&](std::int64_t first, std::int64_t end) {
                 FieldConversion part = whole;
                 part.width = end - first;
                 part.from = skipping(whole.from, first, whole.type);
                 part.to = skipping(whole.to, first, whole.type);
                 convert_field_on_host(part);
               });
}

std::vector<Slot> plan_field(Program& program, const FieldAction::Recipe& recipe, Slot input,
                             std::optional<Slot> second) {
  return program.add_all(std::make_shared<FieldAction>(recipe), input,
                         packed_layouts(recipe.points, recipe.to), second);
}

}  // namespace warpline
