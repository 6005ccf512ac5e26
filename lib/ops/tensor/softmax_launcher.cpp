#include "core/layout.h"
#include "kernels/tensor/softmax_kernel.h"
#include "ops/tensor/softmax.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

void launch_softmax(Stream& stream, Calls<SoftmaxAction> calls) {
  using Part = kernels::SoftmaxJob::Part;
  std::vector<kernels::SoftmaxJob> first;
  std::vector<kernels::SoftmaxMergeJob> merges;
  std::vector<kernels::SoftmaxJob> last;
  std::vector<Stream::Scratch> measures;
  for (const auto& call : calls) {
    const math::Reduction& shape = call.action.reduction();
    kernels::SoftmaxJob& job = first.emplace_back(
        kernels::SoftmaxJob{kernels::LineTiles::of(shape), Part::whole, call.input->layout.type,
                            call.input->data, call.outputs[0].data});
    if (job.tiles.segments == 1) continue;
    const ElementType type = call.outputs[0].layout.type;
    const std::int64_t lines = shape.outers * shape.inners;
    job.part = Part::measure;
    job.measures =
        measures.emplace_back(stream.scratch(2 * size_of(type) * lines * job.tiles.segments)).get();
    merges.push_back({job.measures, type == ElementType::f64, lines, static_cast<int>(job.tiles.segments)});
    last.emplace_back(job).part = Part::divide;
  }
  stream.run_by_kind(std::move(first));
  stream.run_by_kind(std::move(merges));
  stream.run_by_kind(std::move(last));
}

void launch_sigmoid(Stream& stream, Calls<SigmoidAction> calls) {
  std::vector<kernels::SigmoidJob> jobs;
  for (const auto& call : calls)
    jobs.push_back(
        {product(call.input->layout.shape), call.input->layout.type, call.input->data, call.outputs[0].data});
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
