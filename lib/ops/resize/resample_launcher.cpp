#include "ops/resize/resample.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "core/layout.h"
#include "kernels/resize/resample_fused_kernel.h"
#include "kernels/resize/resample_pass_kernel.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

using Across = math::Tiling<math::Pass::across>;
using Down = math::Tiling<math::Pass::down>;
using Weights = std::shared_ptr<const AxisWeights>;

/// The device's constants that derive from one AxisWeights.
enum ResampleVariant { kWindows, kWeights, kAcrossTable, kDownTable };

/// Sorts the calls of a batch into launches: the fused kernel for pictures of 8 or 16 bits, and two plain
/// passes for other types and for reductions so strong that a warp's ring would not fit in shared memory.
class ResampleBatch {
 public:
  explicit ResampleBatch(Stream& stream) : stream_(stream) {}

  void add(const DeviceCall<ResampleAction>& call) {
    const ResampleAction& action = call.action;
    const Layout& layout = call.input->layout;
    const auto pixel_bytes = static_cast<int>(pictures_of(layout).channels * size_of(layout.type));
    const int ring_slabs = math::slabs_for(action.down()->longest_span(math::Pass::down));
    // Where a picture hardly shrinks, writing it is most of the work.
    const bool takes_single_steps = std::max(action.across()->longest_span(math::Pass::across),
                                             ring_slabs * math::kSlabRows) <= math::kStepLength;
    const int strip_tiles = takes_single_steps ? kernels::wide_strip_tiles(pixel_bytes) : 1;
    const int warps = ring_slabs > kernels::kMostRingSlabs
                          ? 0
                          : stream_.device().shared_bytes_per_block() /
                                kernels::fused_warp_bytes(ring_slabs, strip_tiles * pixel_bytes);
    const std::int64_t widest =
        std::max(pictures_of(layout).width, pictures_of(call.outputs[0].layout).width);
    const bool is_fusable = size_of(layout.type) <= 2 && warps > 0 && widest * pixel_bytes <= INT32_MAX &&
                            action.across()->fits_three_bytes() && action.down()->fits_three_bytes();
    if (is_fusable) {
      add_fused(call, action, ring_slabs, strip_tiles, std::min(warps, kernels::kMostFusedWarps));
    } else {
      add_passes(call, action);
    }
  }

  void launch() {
    stream_.run(tables_);
    for (auto& [key, jobs] : fused_) {
      const kernels::FusedShape shape{std::get<0>(key), std::get<1>(key), std::get<2>(key), std::get<3>(key),
                                      std::get<4>(key)};
      cut_into_bands(jobs);
      const int ring_slabs = std::ranges::max(jobs, {}, &kernels::FusedJob::ring_slabs).ring_slabs;
      stream_.run(jobs, shape,
                  shape.warps * kernels::fused_warp_bytes(
                                    ring_slabs, shape.strip_tiles * shape.channels * shape.sample_bytes),
                  stream_.device().most_shared_bytes_per_block());
    }
    if (passes_across_.empty()) return;
    const Stream::Scratch memory =
        stream_.scratch(between_.back() + kernels::PassJob::kDownSamples * sizeof(double));
    for (std::size_t i = 0; i < passes_across_.size(); ++i)
      passes_down_[i].source = passes_across_[i].destination =
          static_cast<std::uint8_t*>(memory.get()) + between_[i];
    stream_.run_by_kind(std::move(passes_across_));
    stream_.run_by_kind(std::move(passes_down_));
  }

 private:
  math::Axis on_device(const Weights& weights) {
    math::Axis axis = weights->axis();
    const ByteView windows = bytes_of(std::span(axis.windows, axis.outputs));
    axis.windows = static_cast<const math::Window*>(stream_.constant_copy(weights, kWindows, windows));
    axis.weights = stream_.constant_copy(weights, kWeights, weights->weight_bytes());
    return axis;
  }

  template <math::Pass kPass>
  kernels::TiledAxis tiled(const Weights& weights) {
    // Most batches are of one size, and looking up the constants takes longer than resizing a small picture.
    auto& [latest, axis] = kPass == math::Pass::across ? latest_across_ : latest_down_;
    if (std::exchange(latest, weights.get()) == weights.get()) return axis;
    const int steps = math::steps_for(weights->longest_span(kPass));
    const std::int64_t words = math::Tiling<kPass>::table_words(weights->axis(), steps);
    const auto table = stream_.constant(weights, kPass == math::Pass::across ? kAcrossTable : kDownTable,
                                        words * sizeof(std::uint32_t));
    axis = {on_device(weights), static_cast<std::uint32_t*>(table.data), steps};
    if (table.is_new) tables_.push_back({axis, kPass, words});
    return axis;
  }

  void add_fused(const DeviceCall<ResampleAction>& call, const ResampleAction& action, int ring_slabs,
                 int strip_tiles, int warps) {
    const Pictures from = pictures_of(call.input->layout);
    const auto sample_bytes = static_cast<int>(size_of(call.input->layout.type));
    const bool is_aligned = from.width * from.channels * sample_bytes % 8 == 0;
    fused_[{from.channels, sample_bytes, is_aligned, strip_tiles, warps}].push_back({
        .across = tiled<math::Pass::across>(action.across()),
        .down = tiled<math::Pass::down>(action.down()),
        .source = static_cast<const std::uint8_t*>(call.input->data),
        .destination = static_cast<std::uint8_t*>(call.outputs[0].data),
        .pictures = from.count,
        .source_width = static_cast<int>(from.width),
        .source_height = static_cast<int>(from.height),
        .ring_slabs = ring_slabs,
        .tiles_per_band = 0,
        .bands = 1,
        .strips = divide_up(Across::tiles(action.across()->axis()), strip_tiles),
        .warps = warps,
    });
  }

  /// Bands give the device enough warps of like length, at the price of the slabs that neighbours both
  /// filter.
  void cut_into_bands(std::vector<kernels::FusedJob>& jobs) const {
    constexpr std::int64_t kWarpsPerMultiprocessor = 80;
    constexpr std::int64_t kFewestTiles = 2;
    const auto rows_of = [](const kernels::FusedJob& job) {
      return std::int64_t{job.source_height} + job.down.axis.outputs;
    };
    std::int64_t all_rows = 0;
    for (const kernels::FusedJob& job : jobs) all_rows += job.pictures * job.strips * rows_of(job);
    const std::int64_t band_rows =
        all_rows / (kWarpsPerMultiprocessor * stream_.device().multiprocessors()) + 1;
    for (kernels::FusedJob& job : jobs) {
      const std::int64_t tiles = Down::tiles(job.down.axis);
      // Shorter bands end more evenly, which pays while they are long beside the slabs that they share.
      const std::int64_t rows = std::clamp<std::int64_t>(std::int64_t{12} * math::kSlabRows * job.ring_slabs,
                                                         divide_up<std::int64_t>(band_rows, 16), band_rows);
      const std::int64_t bands = divide_up(rows_of(job), rows);
      job.tiles_per_band = static_cast<int>(std::max(divide_up(tiles, bands), kFewestTiles));
      job.bands = divide_up(static_cast<int>(tiles), job.tiles_per_band);
    }
  }

  void add_passes(const DeviceCall<ResampleAction>& call, const ResampleAction& action) {
    const Layout& layout = call.input->layout;
    const Pictures from = pictures_of(layout);
    const Pictures to = pictures_of(call.outputs[0].layout);
    const math::Window needed_rows = action.down()->reach();
    between_.push_back(between_.back() +
                       round_up<std::size_t>(with_size(layout, {to.width, needed_rows.count}).bytes(), 256));
    const auto width = static_cast<int>(to.width);
    passes_across_.push_back({on_device(action.across()),
                              true,
                              layout.type,
                              from.channels,
                              call.input->data,
                              nullptr,
                              from.count,
                              {0, static_cast<int>(from.height)},
                              needed_rows,
                              static_cast<int>(from.width),
                              width});
    passes_down_.push_back({on_device(action.down()),
                            false,
                            layout.type,
                            from.channels,
                            nullptr,
                            call.outputs[0].data,
                            from.count,
                            needed_rows,
                            {0, static_cast<int>(to.height)},
                            width,
                            width});
  }

  Stream& stream_;
  std::pair<const AxisWeights*, kernels::TiledAxis> latest_across_{};
  std::pair<const AxisWeights*, kernels::TiledAxis> latest_down_{};
  std::vector<kernels::TileTableJob> tables_;
  /// The key holds the members of kernels::FusedShape.
  std::map<std::tuple<int, int, bool, int, int>, std::vector<kernels::FusedJob>> fused_;
  std::vector<kernels::PassJob> passes_across_;
  std::vector<kernels::PassJob> passes_down_;
  /// These tell where each job's rows between the passes start in one block of memory, and where that ends.
  std::vector<std::size_t> between_ = {0};
};

void launch_resample(Stream& stream, Calls<ResampleAction> calls) {
  ResampleBatch batch(stream);
  for (const auto& call : calls) batch.add(call);
  batch.launch();
}

}  // namespace

template <>
Launcher<ResampleAction> launcher_for() {
  return {launch_resample};
}

}  // namespace warpline::gpu
