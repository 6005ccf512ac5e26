// The launchers of `topk` and `nms`, which share a sort.

#include <algorithm>
#include <bit>

#include "kernels/tensor/nms_kernel.h"
#include "kernels/tensor/sort_kernel.h"
#include "kernels/tensor/topk_kernel.h"
#include "ops/tensor/nms.h"
#include "ops/tensor/topk.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

/// The sorts of one batch, which share their launches.
class Sorts {
 public:
  explicit Sorts(Stream& stream) : stream_(stream) {}

  /// Returns where the caller puts the entries.
  math::WideRanked* add(std::int64_t lines, std::int64_t length, std::int64_t kept) {
    auto* entries =
        static_cast<math::WideRanked*>(stream_.allocate(2 * lines * length * sizeof(math::WideRanked)));
    jobs_.push_back({{entries, entries + lines * length}, lines, math::Divisor::of(length), kept});
    passes_ = std::max(passes_, static_cast<int>(std::bit_width<std::uint64_t>(length - 1)));
    return entries;
  }

  void launch() {
    const kernels::Grid<kernels::SortJob> grid = stream_.grid_of(jobs_);
    for (int pass = 0; pass < passes_; ++pass) check(kernels::launch(grid, pass, stream_.get()), "sorting");
  }

  /// Once all are added, this tells where the sort of that number leaves its entries.
  math::WideRanked* sorted(std::size_t number) const { return jobs_[number].entries[passes_ % 2]; }

 private:
  Stream& stream_;
  std::vector<kernels::SortJob> jobs_;
  int passes_ = 0;
};

/// Cuts lines into segments where they alone would leave the GPU idle. Each round of those shortens the lines
/// for the next.
void run_streamed(Stream& stream, std::vector<kernels::StreamedTopkJob> jobs) {
  constexpr std::int64_t kLeastSegment = 8192;
  constexpr std::int64_t kLongestSegment = 1 << 29;
  const std::int64_t plenty_of_warps = std::int64_t{96} * stream.device().multiprocessors();
  while (!jobs.empty()) {
    std::int64_t lines = 0;
    for (const kernels::StreamedTopkJob& job : jobs) lines += job.lines();
    std::vector<kernels::StreamedTopkJob> next;
    for (kernels::StreamedTopkJob& job : jobs) {
      kernels::TopkArrays& arrays = job.arrays;
      const std::int64_t length = arrays.reduction.length;
      job.segments = static_cast<int>(std::max(std::min(plenty_of_warps / lines, length / kLeastSegment),
                                               divide_up(length, kLongestSegment)));
      if (job.segments == 1) continue;
      kernels::StreamedTopkJob& later = next.emplace_back(kernels::StreamedTopkJob{arrays});
      later.arrays.reduction.length = job.segments * arrays.k;
      const std::size_t count = job.lines() * job.segments * arrays.k;
      later.earlier_indices = arrays.indices =
          static_cast<std::int64_t*>(stream.allocate(count * sizeof(std::int64_t)));
      later.arrays.source = arrays.values = stream.allocate(count * arrays.ordering.bytes);
    }
    stream.run_by_kind(std::exchange(jobs, std::move(next)));
  }
}

void launch_topk(Stream& stream, Calls<TopkAction> calls) {
  // A warp that streams a line spends about as long on it as a team does on scanning this many elements.
  constexpr std::int64_t kMostScanned = 2048;
  // Lines up to this length fit one tile, whatever lies beside them.
  constexpr std::int64_t kLongestScanned = 256;
  std::vector<kernels::ScannedTopkJob<kernels::SlabTiles>> in_slabs;
  std::vector<kernels::ScannedTopkJob<kernels::ColumnTiles>> in_columns;
  std::vector<kernels::StreamedTopkJob> streamed;
  std::vector<kernels::SortedTopkJob> sorted;
  Sorts sorts(stream);
  for (const auto& call : calls) {
    const math::Reduction& shape = call.action.reduction();
    const kernels::TopkArrays arrays{math::Ordering::of(call.input->layout.type),
                                     shape,
                                     call.action.k(),
                                     call.input->data,
                                     static_cast<std::int64_t*>(call.outputs[0].data),
                                     call.outputs.size() > 1 ? call.outputs[1].data : nullptr};
    if (arrays.k > kernels::StreamedTopkJob::kMostK) {
      sorted.push_back({arrays, sorts.add(shape.outers * shape.inners, shape.length, arrays.k)});
    } else if (shape.length > kLongestScanned || arrays.k * shape.length > kMostScanned) {
      streamed.push_back({arrays});
    } else if (shape.inners == 1 && shape.length > kernels::ColumnTiles::kMostRows) {
      in_columns.push_back({arrays, kernels::ColumnTiles::of_lines(shape)});
    } else if (kernels::SlabTiles::suit(shape)) {
      in_slabs.push_back({arrays, kernels::SlabTiles::of(shape)});
    } else {
      in_columns.push_back({arrays, kernels::ColumnTiles::of(shape)});
    }
  }
  stream.run_by_kind(std::move(in_slabs));
  stream.run_by_kind(std::move(in_columns));
  run_streamed(stream, std::move(streamed));
  stream.run(sorted);
  sorts.launch();
  for (std::size_t i = 0; i < sorted.size(); ++i) sorted[i] = {sorted[i].arrays, sorts.sorted(i), true};
  stream.run(sorted);
}

void launch_nms(Stream& stream, Calls<NmsAction> calls) {
  const std::vector<math::SuppressionVerdict> blank(calls.size());
  auto* verdicts = static_cast<math::SuppressionVerdict*>(stream.upload(bytes_of(std::span(blank))));
  std::vector<kernels::NmsJob> jobs;
  Sorts sorts(stream);
  for (const auto& call : calls) {
    const math::Suppression& suppression = call.action.suppression();
    jobs.push_back({suppression, math::Ordering::of(call.input->layout.type), call.input->data,
                    call.second->data, call.outputs[0].data, verdicts + jobs.size(),
                    sorts.add(1, suppression.boxes, suppression.boxes)});
  }
  stream.run_by_kind(jobs);
  sorts.launch();
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    jobs[i].entries = sorts.sorted(i);
    jobs[i].is_sorted = true;
  }
  stream.run_by_kind(std::move(jobs));

  const std::size_t bytes = calls.size() * sizeof(math::SuppressionVerdict);
  auto* found = static_cast<math::SuppressionVerdict*>(stream.landing(bytes));
  stream.download(found, verdicts, bytes);
  stream.wait();
  for (std::size_t i = 0; i < calls.size(); ++i) {
    calls[i].outputs[0].layout.shape[0] = static_cast<std::int64_t>(found[i].kept);
    calls[i].failure = failure_of(found[i]);
  }
}

}  // namespace

template <>
Launcher<TopkAction> launcher_for() {
  return {launch_topk};
}

template <>
Launcher<NmsAction> launcher_for() {
  return {launch_nms};
}

}  // namespace warpline::gpu
