#include "core/program.h"

#include <algorithm>

namespace warpline {

Slot Program::add(std::shared_ptr<const Action> action, Slot input, const std::vector<Layout>& outputs) {
  const Slot first = slots_.size();
  nodes_.push_back({std::move(action), input, first, outputs.size()});
  slots_.insert(slots_.end(), outputs.begin(), outputs.end());
  return first;
}

std::size_t Program::keep(Slot slot) {
  results_.push_back(slot);
  return results_.size() - 1;
}

std::size_t Program::footprint() const {
  std::size_t scratch = 0;
  for (const Node& node : nodes_) scratch = std::max(scratch, node.action->scratch_bytes());
  std::size_t total = scratch;
  for (const Layout& slot : slots_) total += slot.bytes();
  return total;
}

bool Program::is_needed_after(Slot slot, std::size_t node) const {
  return std::ranges::count(results_, slot) > 0 ||
         std::ranges::count(std::span(nodes_).subspan(node + 1), slot, &Node::input) > 0;
}

std::vector<Payload> Program::run(Payload input, Allocator& memory) const {
  std::vector<Payload> values(slots_.size());
  values[kInput] = std::move(input);
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const Node& node = nodes_[index];
    for (Slot slot = node.first_output; slot < node.first_output + node.output_count; ++slot) {
      values[slot] = {slots_[slot], memory.allocate(slots_[slot].bytes())};
    }
    node.action->run(values[node.input], std::span(values).subspan(node.first_output, node.output_count),
                     memory);
    if (!is_needed_after(node.input, index)) values[node.input] = {};
  }
  std::vector<Payload> results;
  results.reserve(results_.size());
  for (const Slot slot : results_) results.push_back(values[slot]);
  return results;
}

}  // namespace warpline
