#include "ops/convert/convert.h"

#include "kernels/convert/convert_kernel.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

void launch_convert(Stream& stream, Calls<ConvertAction> calls) {
  std::vector<kernels::ConvertJob> jobs;
  for (const auto& call : calls) {
    const ConvertAction& action = call.action;
    math::Conversion conversion = action.conversion();
    if (action.table()) conversion.table = stream.constant_copy(action.table(), 0, *action.table());
    jobs.push_back({conversion, call.input->data, call.outputs[0].data, action.pixels_in(call.input->layout),
                    call.second_data()});
  }
  stream.run(jobs);
}

}  // namespace

template <>
Launcher<ConvertAction> launcher_for() {
  return {launch_convert};
}

}  // namespace warpline::gpu
