#include "gpu/program_batch.h"

#include <algorithm>

namespace warpline::gpu {

void* ProgramBatch::add(Stream& stream, const Program& program) {
  Item& item = items_.emplace_back(Item{&program, {}});
  for (Slot slot = 0; slot < program.slot_count(); ++slot) {
    Layout layout = program.layout(slot);
    void* data = stream.allocate(layout.bytes());
    item.slots.push_back({std::move(layout), data});
  }
  return item.slots[Program::kInput].data;
}

void ProgramBatch::launch(Stream& stream) {
  using Nodes = std::span<const Program::Node>;
  std::vector<Nodes> remaining;
  for (const Item& item : items_) remaining.emplace_back(item.program->nodes());
  // The item with the most left to do leads, and all whose next action is like its own go along. So the
  // few that need turning upright catch up first, and then all are resized together.
  for (;;) {
    const auto leader = std::ranges::max_element(remaining, {}, [](Nodes nodes) { return nodes.size(); });
    if (leader == remaining.end() || leader->empty()) return;
    const Launcher launcher = launcher_for(*leader->front().action);
    std::vector<Call> calls;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (remaining[i].empty() || launcher_for(*remaining[i].front().action) != launcher) continue;
      const Program::Node& node = remaining[i].front();
      const std::span slots(items_[i].slots);
      calls.push_back(
          {node.action.get(), &slots[node.input], slots.subspan(node.first_output, node.output_count)});
      remaining[i] = remaining[i].subspan(1);
    }
    launcher(stream, calls);
  }
}

}  // namespace warpline::gpu
