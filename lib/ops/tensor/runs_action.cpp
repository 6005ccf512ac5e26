#include "ops/tensor/runs_action.h"

#include <cstring>

#include "core/thread_pool.h"

namespace warpline {

math::Runs RunsAction::bind(const void* indices) const {
  math::Runs runs = runs_;
  runs.indices = static_cast<const std::int64_t*>(indices);
  return runs;
}

void RunsAction::run(const HostCall& call) const {
  const math::Runs runs = bind(call.second.data.data());
  const std::int64_t bytes = runs.run_bytes.value;
  parallel_for(runs.total_bytes / bytes, useful_threads(runs.total_bytes / 16, call.threads),
               [&](std::int64_t first, std::int64_t end) {
                 const auto copy = [runs, first, end, source = call.input.data.data(),
                                    result = call.outputs[0].data.data()](auto size) {
                   for (std::int64_t run = first; run < end; ++run)
                     std::memcpy(result + run * size, source + runs.source_of(run), size);
                 };
                 if (bytes != math::word_bytes_of(bytes)) return copy(bytes);
                 // A copy of a constant size is one instruction.
                 math::visit_word(static_cast<int>(bytes), [&](auto word) {
                   copy(std::integral_constant<std::int64_t, sizeof(typename decltype(word)::Type)>());
                 });
               });
}

Slot plan_copy(Program& program, Slot slot, const Layout& result) {
  const auto bytes = static_cast<std::int64_t>(result.bytes());
  return program.add(std::make_shared<RunsAction>(math::Runs{bytes, math::Divisor::of(bytes), bytes}), slot,
                     {result});
}

}  // namespace warpline
