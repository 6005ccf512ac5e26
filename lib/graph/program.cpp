#include "graph/program.h"

#include <algorithm>
#include <chrono>
#include <numeric>

namespace warpline {

Slot Program::add(std::shared_ptr<const Action> action, Slot input, const std::vector<Layout>& outputs,
                  std::optional<Slot> second) {
  const Slot first = slots_.size();
  const bool is_idle = std::ranges::all_of(outputs, [](const Layout& output) { return output.bytes() == 0; });
  for (const std::optional<Slot> read : {std::optional(input), second}) {
    if (!read) continue;
    ++uses_[*read].readers;
    uses_[*read].last_reader = nodes_.size();
  }
  uses_.resize(first + outputs.size());
  if (!outputs.empty()) uses_[first].maker = nodes_.size();
  nodes_.push_back({std::move(action), input, second, first, outputs.size(), last_phase_, is_idle});
  slots_.insert(slots_.end(), outputs.begin(), outputs.end());
  return first;
}

std::vector<Slot> Program::add_all(std::shared_ptr<const Action> action, Slot input,
                                   const std::vector<Layout>& outputs, std::optional<Slot> second) {
  std::vector<Slot> slots(outputs.size());
  std::iota(slots.begin(), slots.end(), add(std::move(action), input, outputs, second));
  return slots;
}

Slot Program::add_operand(Operand operand) {
  slots_.push_back(operand.layout);
  uses_.emplace_back();
  operands_.push_back({slots_.size() - 1, std::move(operand), {}});
  return slots_.size() - 1;
}

bool Program::narrow(Slot slot, const Box& part, std::size_t readers) {
  const Use& use = uses_[slot];
  if (!use.maker || use.readers != readers || use.is_result || !is_picture(slots_[slot])) return false;
  Node& maker = nodes_[*use.maker];
  if (maker.second || maker.output_count != 1) return false;
  if (std::shared_ptr<const Action> narrowed = maker.action->narrowed(part)) {
    maker.action = std::move(narrowed);
  } else if (!maker.action->treats_pixels_alone() || !narrow(maker.input, part, 1)) {
    return false;
  }
  slots_[slot] = with_size(slots_[slot], part.size);
  return true;
}

std::size_t Program::keep(Slot slot) {
  results_.push_back(slot);
  uses_[slot].is_result = true;
  deliveries_.emplace_back();
  return results_.size() - 1;
}

std::size_t Program::scratch_bytes() const {
  std::size_t scratch = 0;
  for (const Node& node : nodes_) scratch = std::max(scratch, node.action->scratch_bytes(threads_));
  return scratch;
}

std::size_t Program::footprint() const {
  std::size_t total = scratch_bytes();
  for (const Layout& slot : slots_) total += slot.bytes();
  return total;
}

bool Program::is_needed_after(Slot slot, std::size_t node) const {
  return uses_[slot].is_result || uses_[slot].last_reader > node;
}

bool Program::runs_in_place(std::size_t node) const {
  const Slot input = nodes_[node].input;
  return nodes_[node].action->works_in_place() &&
         slots_[input].bytes() == slots_[nodes_[node].first_output].bytes() &&
         !is_needed_after(input, node) && std::ranges::count(operands_, input, &OperandSlot::slot) == 0;
}

bool Program::is_moved_input(Slot slot) const {
  if (slot == kInput) return true;
  const std::optional<std::size_t> maker = uses_[slot].maker;
  return maker && nodes_[*maker].action->only_moves_pixels() && is_moved_input(nodes_[*maker].input);
}

void Program::read_operands(Allocator& memory) {
  for (OperandSlot& operand : operands_) {
    if (operand.source.on_device == nullptr) operand.value = operand.source.read(memory);
  }
}

std::vector<Payload> Program::run(Payload input, Allocator& memory, std::span<double> phase_seconds) const {
  using Clock = std::chrono::steady_clock;
  std::vector<Payload> values(slots_.size());
  values[kInput] = std::move(input);
  for (const OperandSlot& operand : operands_)
    values[operand.slot] = {slots_[operand.slot], operand.value.data};
  const Payload none;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const Node& node = nodes_[index];
    const Clock::time_point start = Clock::now();
    for (Slot slot = node.first_output; slot < node.first_output + node.output_count; ++slot) {
      const bool reuses = slot == node.first_output && node.input != kInput && runs_in_place(index);
      values[slot] = {slots_[slot], reuses ? values[node.input].data : memory.allocate(slots_[slot].bytes())};
    }
    if (!node.is_idle) {
      node.action->run({values[node.input], node.second ? values[*node.second] : none,
                        std::span(values).subspan(node.first_output, node.output_count), memory, threads_});
    }
    if (!is_needed_after(node.input, index)) values[node.input] = {};
    if (!phase_seconds.empty())
      phase_seconds[node.phase] += std::chrono::duration<double>(Clock::now() - start).count();
  }
  std::vector<Payload> results;
  results.reserve(results_.size());
  for (const Slot slot : results_) results.push_back(values[slot]);
  return results;
}

}  // namespace warpline
