#include <algorithm>
#include <bit>

#include "core/layout.h"
#include "kernels/tensor/argmax_kernel.h"
#include "kernels/tensor/boxes_kernel.h"
#include "kernels/tensor/multiply_kernel.h"
#include "kernels/tensor/runs_kernel.h"
#include "kernels/tensor/transpose_kernel.h"
#include "ops/tensor/argmax.h"
#include "ops/tensor/boxes.h"
#include "ops/tensor/multiply.h"
#include "ops/tensor/runs_action.h"
#include "ops/tensor/transpose.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

kernels::StagedArgmaxJob staged_job(const kernels::ArgmaxArrays& arrays, std::int64_t slab_bytes) {
  // The stage starts at a multiple of 16 bytes, and the slabs may not.
  const std::int64_t slabs =
      (kernels::StagedArgmaxJob::kStageBytes - (slab_bytes % 16 == 0 ? 0 : 16)) / slab_bytes;
  const std::int64_t spare_threads = kernels::kBlockThreads / (slabs * arrays.reduction.inners);
  const std::int64_t team =
      std::clamp<std::int64_t>(spare_threads, 1, std::min<std::int64_t>(arrays.reduction.length, 32));
  return {arrays, static_cast<int>(slabs), static_cast<int>(std::bit_floor<std::uint64_t>(team))};
}

/// Cuts a long axis into segments, where the columns alone would leave the GPU idle.
kernels::StridedArgmaxJob strided_job(const Stream& stream, const kernels::ArgmaxArrays& arrays) {
  constexpr std::int64_t kLeastSegmentElements = 16384;
  constexpr std::int64_t kLeastSegmentLength = 64;
  constexpr std::int64_t kMostSegmentLength = 1 << 30;
  kernels::StridedArgmaxJob job{arrays};
  const std::int64_t length = arrays.reduction.length;
  const std::int64_t least = std::max(kLeastSegmentElements / arrays.reduction.inners, kLeastSegmentLength);
  job.segment_length =
      std::clamp(divide_up(length, divide_up<std::int64_t>(plenty_of_blocks(stream), job.blocks())), least,
                 kMostSegmentLength);
  // Rows of one column then start on whole cache lines.
  job.segment_length = round_up<std::int64_t>(job.segment_length, 32);
  job.segments = static_cast<unsigned>(divide_up(length, job.segment_length));
  return job;
}

void launch_runs(Stream& stream, Calls<RunsAction> calls) {
  std::vector<kernels::RunsJob> jobs;
  for (const auto& call : calls) {
    jobs.push_back({call.action.bind(call.second_data()), static_cast<const std::uint8_t*>(call.input->data),
                    static_cast<std::uint8_t*>(call.outputs[0].data)});
  }
  stream.run_by_kind(std::move(jobs));
}

void launch_transpose(Stream& stream, Calls<TransposeAction> calls) {
  constexpr std::int64_t kMostTilesPerBlock = 8;
  std::vector<kernels::TransposeJob> jobs;
  std::int64_t tiles = 0;
  for (const auto& call : calls) {
    const auto& tables = call.action.tables();
    jobs.push_back({tables->bind(stream.constant_copy(tables, 0, tables->blob())),
                    static_cast<const std::uint8_t*>(call.input->data),
                    static_cast<std::uint8_t*>(call.outputs[0].data)});
    tiles += jobs.back().transposition.tiles;
  }
  for (auto& job : jobs)
    job.tiles_per_block =
        static_cast<int>(std::clamp<std::int64_t>(tiles / plenty_of_blocks(stream), 1, kMostTilesPerBlock));
  stream.run_by_kind(std::move(jobs));
}

void launch_argmax(Stream& stream, Calls<ArgmaxAction> calls) {
  std::vector<kernels::StagedArgmaxJob> staged;
  std::vector<kernels::StridedArgmaxJob> strided;
  std::vector<kernels::StridedArgmaxJob> over_segments;
  std::vector<Stream::Scratch> partials;
  for (const auto& call : calls) {
    const kernels::ArgmaxArrays arrays{call.input->layout.type, call.action.reduction(), call.input->data,
                                       static_cast<std::int64_t*>(call.outputs[0].data),
                                       call.outputs.size() > 1 ? call.outputs[1].data : nullptr};
    const auto [outers, length, inners] = arrays.reduction;
    const auto slab_bytes = static_cast<std::int64_t>(length * inners * size_of(arrays.type));
    if (slab_bytes <= kernels::StagedArgmaxJob::kStageBytes / 2) {
      staged.push_back(staged_job(arrays, slab_bytes));
      continue;
    }
    kernels::StridedArgmaxJob& job = strided.emplace_back(strided_job(stream, arrays));
    if (job.segments == 1) continue;
    const std::size_t count = outers * job.segments * inners;
    job.arrays.indices =
        static_cast<std::int64_t*>(partials.emplace_back(stream.scratch(count * sizeof(std::int64_t))).get());
    job.arrays.maxima = partials.emplace_back(stream.scratch(count * size_of(arrays.type))).get();
    over_segments.push_back(
        {{arrays.type, {outers, job.segments, inners}, job.arrays.maxima, arrays.indices, arrays.maxima},
         job.arrays.indices,
         1,
         job.segments});
  }
  stream.run_by_kind(std::move(staged));
  stream.run_by_kind(std::move(strided));
  stream.run_by_kind(std::move(over_segments));
}

void launch_multiply(Stream& stream, Calls<MultiplyAction> calls) {
  std::vector<kernels::MultiplyJob> jobs;
  for (const auto& call : calls) {
    const MultiplyAction& action = call.action;
    const DeviceArray& result = call.outputs[0];
    jobs.push_back({{call.input->data, call.input->layout.type, action.left()},
                    {call.second->data, call.second->layout.type, action.right()},
                    result.layout.type,
                    result.data,
                    static_cast<std::int64_t>(result.layout.bytes())});
  }
  stream.run_by_kind(std::move(jobs));
}

void launch_boxes(Stream& stream, Calls<BoxesAction> calls) {
  std::vector<kernels::BoxesJob> jobs;
  for (const auto& call : calls) {
    jobs.push_back({call.action.decoding(), call.input->layout.type, call.input->data, call.second->data,
                    call.outputs[0].data, product(call.input->layout.shape) / 4,
                    math::Divisor::of(call.second->layout.shape[0])});
  }
  stream.run_by_kind(std::move(jobs));
}

}  // namespace

template <>
Launcher<RunsAction> launcher_for() {
  return {launch_runs};
}

template <>
Launcher<TransposeAction> launcher_for() {
  return {launch_transpose};
}

template <>
Launcher<ArgmaxAction> launcher_for() {
  return {launch_argmax};
}

template <>
Launcher<MultiplyAction> launcher_for() {
  return {launch_multiply};
}

template <>
Launcher<BoxesAction> launcher_for() {
  return {launch_boxes};
}

}  // namespace warpline::gpu
