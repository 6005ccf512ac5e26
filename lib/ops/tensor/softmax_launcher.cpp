#include "core/layout.h"
#include "kernels/tensor/softmax_kernel.h"
#include "ops/tensor/softmax.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

template <typename A>
kernels::FloatArrays float_arrays(const DeviceCall<A>& call) {
  return {call.input->layout.type, call.input->data, call.outputs[0].data};
}

void launch_softmax(Stream& stream, Calls<SoftmaxAction> calls) {
  using SoftmaxPart = kernels::ColumnSoftmaxJob::Part;
  std::vector<kernels::SlabSoftmaxJob> slabs;
  std::vector<kernels::ColumnSoftmaxJob> first;
  std::vector<kernels::SoftmaxMergeJob> merges;
  std::vector<kernels::ColumnSoftmaxJob> last;
  for (const auto& call : calls) {
    const math::Reduction& shape = call.action.reduction();
    if (kernels::SlabTiles::suit(shape)) {
      slabs.push_back({float_arrays(call), kernels::SlabTiles::of(shape)});
      continue;
    }
    auto& job =
        first.emplace_back(kernels::ColumnSoftmaxJob{float_arrays(call), kernels::ColumnTiles::of(shape)});
    if (job.tiles.segments == 1) continue;
    const std::int64_t lines = shape.outers * shape.inners;
    job.part = SoftmaxPart::measure;
    job.measures = stream.allocate(2 * size_of(call.outputs[0].layout.type) * lines * job.tiles.segments);
    merges.push_back({job.measures, job.arrays.is_f64(), lines, static_cast<int>(job.tiles.segments)});
    last.emplace_back(job).part = SoftmaxPart::divide;
  }
  stream.run_by_kind(std::move(slabs));
  stream.run_by_kind(std::move(first));
  stream.run_by_kind(std::move(merges));
  stream.run_by_kind(std::move(last));
}

void launch_sigmoid(Stream& stream, Calls<SigmoidAction> calls) {
  std::vector<kernels::SigmoidJob> jobs;
  for (const auto& call : calls) jobs.push_back({float_arrays(call), product(call.input->layout.shape)});
  stream.run_by_kind(std::move(jobs));
}

}  // namespace

template <>
Launcher<SoftmaxAction> launcher_for() {
  return {launch_softmax};
}

template <>
Launcher<SigmoidAction> launcher_for() {
  return {launch_sigmoid};
}

}  // namespace warpline::gpu
