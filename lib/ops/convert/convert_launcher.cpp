#include "ops/convert/convert.h"

#include "kernels/convert/convert_kernel.h"
#include "runtime/cuda/launchers.h"

namespace warpline::gpu {

void launch_convert(Stream& stream, std::span<const Call> calls) {
  std::vector<kernels::ConvertJob> jobs;
  for (const Call& call : calls) {
    const auto& action = static_cast<const ConvertAction&>(*call.action);
    math::Conversion conversion = action.conversion();
    if (action.table()) conversion.table = stream.constant_copy(action.table(), 0, *action.table());
    jobs.push_back({conversion, call.input->data, call.outputs[0].data, action.pixels_in(call.input->layout),
                    call.second != nullptr ? call.second->data : nullptr});
  }
  stream.run(jobs);
}

}  // namespace warpline::gpu
