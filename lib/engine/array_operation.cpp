#include "engine/array_operation.h"

#include "core/byte_order.h"

namespace warpline {
namespace {

ArrayOperation::Results results_of(const MemoryOperation::Planned& planned, std::vector<Payload> values) {
  HostOutputs made = planned.observations.host_outputs(values);
  values.resize(planned.step.outputs.size());
  return {std::move(values), std::move(made)};
}

}  // namespace

ArrayOperation::Plan ArrayOperation::plan(const Layout& input, std::optional<Operand> second) const {
  const bool has_second = second.has_value();
  if (const std::lock_guard lock(mutex_); latest_ && latest_->program.layout(Program::kInput) == input)
    return latest_;
  auto planned =
      std::make_shared<MemoryOperation::Planned>(operation_.plan(input, std::move(second), {}, threads_));
  if (!planned->step.outputs.empty()) planned->observe();
  planned->program.read_operands(heap());
  const std::lock_guard lock(mutex_);
  if (!has_second) latest_ = planned;
  return planned;
}

std::vector<Layout> ArrayOperation::result_layouts(const Layout& input,
                                                   const std::optional<Layout>& second) const {
  const MemoryOperation::Planned planned =
      operation_.plan(input, second ? std::optional(Operand{*second}) : std::nullopt);
  std::vector<Layout> layouts;
  for (const Slot slot : planned.step.outputs) layouts.push_back(planned.program.layout(slot));
  return layouts;
}

ArrayOperation::Results ArrayOperation::run_on_host(const ArrayView& input,
                                                    const std::optional<ArrayView>& second) const {
  const Plan planned = plan(input.layout, second ? std::optional(operand_on_host(*second)) : std::nullopt);
  const Buffer elements = Buffer::borrow(input.data, input.layout.bytes());
  Results results = results_of(*planned, planned->program.run({input.layout, elements}, heap()));
  for (Payload& array : results.arrays) {
    if (array.data.data() == input.data) array.data = Buffer(copy_of(elements.view()));
  }
  return results;
}

ArrayOperation::Results ArrayOperation::run_on(CallerStream& stream, const ArrayView& input,
                                               const std::optional<ArrayView>& second,
                                               std::span<void* const> places) const {
  const Plan planned =
      plan(input.layout, second ? std::optional(operand_on_device(stream, *second)) : std::nullopt);
  return results_of(*planned, stream.run(planned->program, input.data, places));
}

}  // namespace warpline
