#include "runtime/program_batch.h"

#include <algorithm>
#include <typeinfo>

namespace warpline {

void ProgramBatch::add(DeviceStream& stream, const Program& program, const void* input,
                       const Places& places) {
  std::vector<DeviceArray>& slots = items_.emplace_back(Item{&program, {}}).slots;
  for (Slot slot = 0; slot < program.slot_count(); ++slot) slots.push_back({program.layout(slot)});
  for (const auto& [slot, data] : places) slots[slot].data = data;
  const auto place = [&](Slot slot, const void* source, const std::shared_ptr<const void>& shared_as) {
    if (places.contains(slot)) return;
    const std::size_t bytes = slots[slot].layout.bytes();
    const DeviceStream::Constant copy = shared_as ? stream.constant(shared_as, 0, bytes)
                                                  : DeviceStream::Constant{stream.allocate(bytes), true};
    slots[slot].data = copy.data;
    if (copy.is_new && bytes > 0 && source != nullptr)
      uploads_.push_back({copy.data, {static_cast<const std::uint8_t*>(source), bytes}});
  };
  place(Program::kInput, input, nullptr);
  for (const Program::OperandSlot& operand : program.operands()) {
    slots[operand.slot].on_host = operand.value.data.data();
    place(operand.slot, operand.value.data.data(), operand.value.shared_as);
  }
  for (std::size_t index = 0; index < program.nodes().size(); ++index) {
    const Program::Node& node = program.nodes()[index];
    if (program.runs_in_place(index) && !places.contains(node.input) && !places.contains(node.first_output))
      slots[node.first_output].data = slots[node.input].data;
    for (DeviceArray& output : std::span(slots).subspan(node.first_output, node.output_count)) {
      if (output.data == nullptr) output.data = stream.allocate(output.layout.bytes());
    }
  }
}

void ProgramBatch::upload(DeviceStream& stream) const {
  for (const Upload& copy : uploads_) stream.copy_up(copy.destination, copy.source);
}

std::size_t ProgramBatch::phase_count() const {
  std::size_t count = 0;
  for (const Item& item : items_) count = std::max(count, item.program->phase_count());
  return count;
}

bool ProgramBatch::launch(DeviceStream& stream, std::size_t phase) {
  using Nodes = std::span<const Program::Node>;
  std::vector<Nodes> remaining;
  for (const Item& item : items_) {
    const std::vector<Program::Node>& nodes = item.program->nodes();
    remaining.emplace_back(std::ranges::lower_bound(nodes, phase, {}, &Program::Node::phase),
                           std::ranges::upper_bound(nodes, phase, {}, &Program::Node::phase));
  }
  // The item with the most left to do leads, and all whose next action is like its own go along. So the
  // few that need their alpha premultiplied catch up first, and then all are resized together.
  for (bool has_launched = false;; has_launched = true) {
    const auto leader = std::ranges::max_element(remaining, {}, [](Nodes nodes) { return nodes.size(); });
    if (leader == remaining.end() || leader->empty()) return has_launched;
    const std::type_info& type = leader->front().action_type();
    std::vector<DeviceCall<Action>> calls;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (remaining[i].empty() || remaining[i].front().action_type() != type) continue;
      const Program::Node& node = remaining[i].front();
      const std::span slots(items_[i].slots);
      if (!node.is_idle) {
        calls.push_back({*node.action, &slots[node.input], node.second ? &slots[*node.second] : nullptr,
                         slots.subspan(node.first_output, node.output_count), items_[i].failure});
      }
      remaining[i] = remaining[i].subspan(1);
    }
    if (!calls.empty()) stream.queue_calls(calls);
  }
}

}  // namespace warpline
