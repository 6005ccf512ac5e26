#include "ops/align/host_workbench.h"

#include <cstring>

#include "ops/align/host_align.h"
#include "ops/align/host_sift.h"
#include "ops/align/share_items.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/align/host_workbench.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "ops/vector_team-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

HWY_NOINLINE WARPLINE_FLATTEN void despeckle_row(const math::Plane& from, int y, float* __restrict__ out) {
  const int width = from.width;
  const float* above = from.row(math::index_before(y));
  const float* row = from.row(y);
  const float* below = from.row(math::index_after(y, from.height));
  for (int x = 1; x < width - 1; ++x) out[x] = math::despeckled(above, row, below, x - 1, x, x + 1);
  for (const int x : {0, width - 1}) out[x] = math::despeckled(from, x, y);
}

/// Does what math::AverageSquares does, but a whole row at a time, so that it vectorises.
void average_squares(const math::LevelJob& job, int first, int end) {
  const int width = job.means.width * job.factor;
  std::vector<float> clean(job.from.width);
  std::vector<float> sums(width);
  std::vector<float> counts(width);
  for (int y = first; y < end; ++y) {
    std::ranges::fill(sums, 0);
    std::ranges::fill(counts, 0);
    for (int row = y * job.factor; row < (y + 1) * job.factor; ++row) {
      if (job.despeckles) despeckle_row(job.from, row, clean.data());
      const float* values = job.despeckles ? clean.data() : job.from.row(row);
      for (int x = 0; x < width; ++x) {
        const bool is_finite = std::fabs(values[x]) < INFINITY;
        sums[x] += is_finite ? values[x] : 0;
        counts[x] += is_finite ? 1.0F : 0.0F;
      }
    }
    for (int length = width / 2; length >= job.means.width; length /= 2) {
      for (int x = 0; x < length; ++x) {
        sums[x] = sums[2 * x] + sums[2 * x + 1];
        counts[x] = counts[2 * x] + counts[2 * x + 1];
      }
    }
    for (int x = 0; x < job.means.width; ++x) job.means.row(y)[x] = sums[x] / counts[x];
  }
}

/// Does what math::CompareTiles does, with the samples of a row in vectors.
WARPLINE_FLATTEN void compare_tiles(const math::TileJob& job, int first, int end) {
  constexpr int kLanes = kVectorLanes<float>;
  constexpr int kSums = math::TileCovariances::kSums;
  using V = VectorOf<float, kLanes>::Type;
  math::TileSamples samples{};
  for (int tile = first; tile < end; ++tile) {
    samples.load(VectorTeam{}, job, tile);
    const int origin = samples.origin();
    V lanes[kSums] = {};
    for (int i = 0; i < math::Tile::kSide * math::Tile::kSide; i += kLanes) {
      const int index = (i / math::Tile::kSide + 1) * math::TileSamples::kPitch + i % math::Tile::kSide + 1;
      const auto read = [index](const float* array, int offset) HWY_ATTR {
        V values;
        std::memcpy(&values, array + index + offset, sizeof(values));
        return values;
      };
      samples.add(origin, read, lanes);
    }
    math::Sums<kSums> sums{};
    for (int n = 0; n < kSums; ++n) {
      float sum = 0;
      for (int lane = 0; lane < kLanes; ++lane) sum += lanes[n][lane];
      sums.values[n] = sum;
    }
    job.tiles[tile] = math::TileCovariances::tile_of(sums);
  }
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(average_squares);
HWY_EXPORT(compare_tiles);

namespace {

template <typename Stage, typename Job>
void run_stage_on_host(const Job& job, std::int64_t pixels, int threads) {
  share_items(Stage::groups(job), pixels, threads, [&](int first, int end) {
    typename Stage::Shared shared;
    for (int group = first; group < end; ++group) Stage::run(math::SerialTeam<>(), shared, job, group);
  });
}

}  // namespace

std::shared_ptr<void> HostWorkbench::allocate(std::size_t bytes) {
  const auto buffer = std::make_shared<Buffer>(memory_.allocate(bytes));
  return {buffer, buffer->data()};
}

void HostWorkbench::store(void* destination, ByteView bytes) {
  std::ranges::copy(bytes, static_cast<std::uint8_t*>(destination));
}

Buffer HostWorkbench::fetch(const void* source, std::size_t bytes) {
  return {{std::shared_ptr<void>(), static_cast<std::uint8_t*>(const_cast<void*>(source))}, bytes};
}

void HostWorkbench::run(const std::vector<math::LevelJob>& jobs) {
  for (const math::LevelJob& job : jobs) {
    share_items(job.means.height, std::int64_t{job.from.width} * job.from.height, threads_,
                [&](int first, int end) {
                  HWY_DYNAMIC_DISPATCH(average_squares)
                  (job, first, end);
                });
    blur_on_host(job.blur(), threads_);
  }
}

void HostWorkbench::run(const std::vector<math::TileJob>& jobs) {
  for (const math::TileJob& job : jobs) {
    share_items(job.count(), std::int64_t{4} * job.count() * math::TileSamples::kCount, threads_,
                [&](int first, int end) {
                  HWY_DYNAMIC_DISPATCH(compare_tiles)
                  (job, first, end);
                });
  }
}

void HostWorkbench::run(const std::vector<FeatureProblems>& jobs) {
  for (FeatureProblems job : jobs) {
    job.align.fit = &job.fit;
    find_features_on_host(job.sift, threads_);
    align_on_host(job.align, threads_);
  }
}

void HostWorkbench::run(const math::StarCellJob& job) {
  run_stage_on_host<math::FindStarCells>(job, std::int64_t{job.level.width} * job.level.height, threads_);
}

void HostWorkbench::run(const math::StarCentreJob& job) {
  constexpr std::int64_t kPixelsPerStar = 4096;
  run_stage_on_host<math::CentreStars>(job, job.count * kPixelsPerStar, threads_);
}

}  // namespace warpline
#endif
