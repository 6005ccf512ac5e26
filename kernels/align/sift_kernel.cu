#include "kernels/align/sift_describe.h"
#include "kernels/align/sift_kernel.h"
#include "kernels/common/teams.cuh"

namespace warpline::kernels {
namespace {

using math::FeatureSet;
using math::ScaleSpace;
using math::SiftProblem;

constexpr int kTeamThreads = 1024;
constexpr int kPointsPerBlock = 4;

__global__ void __launch_bounds__(kBlockThreads) base(Grid<SiftBaseJob> grid) {
  const SiftBaseJob& job = job_of_block(grid);
  const int i = (blockIdx.x - job.first_block) * kBlockThreads + threadIdx.x;
  const math::Plane to = job.space.unblurred();
  if (i < to.width * to.height) to.values[i] = job.space.resampled(i % to.width, i / to.width);
}

/// Each thread filters a run, so that its window stays in registers: down from global into shared memory, and
/// then across.
template <int kRadius>
__global__ void __launch_bounds__(kBlockThreads) blur(Grid<BlurJob> grid) {
  constexpr int kWidth = BlurJob::kTileWidth;
  constexpr int kHeight = BlurJob::kTileHeight;
  constexpr int kColumns = kWidth + 2 * kRadius;
  constexpr int kRunDown = 16;
  constexpr int kRunAcross = kWidth * kHeight / kBlockThreads;
  __shared__ float between[kHeight][kColumns + 1];
  __shared__ float blurred[kHeight][kWidth + 1];
  const BlurJob& job = job_of_block(grid);
  const math::Plane from = job.blur.from;
  const int left = (blockIdx.x - job.first_block) % job.tiles_across() * kWidth;
  const int top = (blockIdx.x - job.first_block) / job.tiles_across() * kHeight;
  float weights[kRadius + 1];
#pragma unroll
  for (int k = 0; k <= kRadius; ++k) weights[k] = job.blur.weights[k];
  const auto filter = [&](const float* center) {
    float sum = center[0] * weights[0];
#pragma unroll
    for (int k = 1; k <= kRadius; ++k) sum += (center[-k] + center[k]) * weights[k];
    return sum;
  };

  float window[kRunDown + 2 * kRadius];
  if (threadIdx.x < kColumns * (kHeight / kRunDown)) {
    const int column = threadIdx.x % kColumns;
    const int first = threadIdx.x / kColumns * kRunDown;
    const float* source = from.values + min(max(left + column - kRadius, 0), from.width - 1);
#pragma unroll
    for (int i = 0; i < kRunDown + 2 * kRadius; ++i)
      window[i] = __ldg(source + min(max(top + first + i - kRadius, 0), from.height - 1) * from.width);
#pragma unroll
    for (int i = 0; i < kRunDown; ++i) between[first + i][column] = filter(window + i + kRadius);
  }
  __syncthreads();
  const int row = threadIdx.x % kHeight;
  const int first = threadIdx.x / kHeight * kRunAcross;
#pragma unroll
  for (int i = 0; i < kRunAcross + 2 * kRadius; ++i) window[i] = between[row][first + i];
#pragma unroll
  for (int i = 0; i < kRunAcross; ++i) blurred[row][first + i] = filter(window + i + kRadius);
  __syncthreads();
  float* to = job.blur.to;
  float* halved = job.blur.halved;
  for (int i = threadIdx.x; i < kWidth * kHeight; i += kBlockThreads) {
    const int x = left + i % kWidth;
    const int y = top + i / kWidth;
    const float value = blurred[i / kWidth][i % kWidth];
    if (x < from.width && y < from.height) to[y * from.width + x] = value;
    if (halved != nullptr && (x | y) % 2 == 0 && x + 1 < from.width && y + 1 < from.height)
      halved[y / 2 * (from.width / 2) + x / 2] = value;
  }
}

__global__ void __launch_bounds__(kTeamThreads) begin_detection(const SiftProblem* problems) {
  math::begin_detection(BlockTeam<kTeamThreads>{}, problems[blockIdx.x]);
}

__global__ void __launch_bounds__(kBlockThreads) extrema(Grid<ExtremaJob> grid) {
  constexpr int kSteps = ScaleSpace::kSteps;
  const ExtremaJob& job = job_of_block(grid);
  const ScaleSpace& space = job.problem.space;
  const math::Plane first = space.level(job.octave, 0);
  const int pixels = first.width * first.height;
  const int strip = (blockIdx.x - job.first_block) * ExtremaJob::kWarps + threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int x = math::kSiftBorder + strip % job.strips_across() * ExtremaJob::kStripWidth + lane - 1;
  const int top = math::kSiftBorder + strip / job.strips_across() * ExtremaJob::kStripHeight;
  const int end = min(top + ExtremaJob::kStripHeight, first.height - math::kSiftBorder);
  const bool tests = lane >= 1 && lane <= ExtremaJob::kStripWidth && x < first.width - math::kSiftBorder;
  const float least_contrast = job.problem.state->least_contrast;
  // Each step keeps the last row's difference, and the bounds of the nine values around it in the last two
  // rows.
  float values[kSteps] = {};
  float greatest[kSteps][2] = {};
  float least[kSteps][2] = {};
  // This has a bit for each step of each row. The extrema are handled afterwards, when many lanes have one.
  unsigned long long found = 0;
  for (int y = top - 1; y <= end && top < end; ++y) {
    const float* column = first.row(y) + min(x, first.width - 1);
    float differences[ScaleSpace::kLevels];
#pragma unroll
    for (int n = 0; n < ScaleSpace::kLevels; ++n) differences[n] = __ldg(column + n * pixels);
#pragma unroll
    for (int n = 0; n + 1 < ScaleSpace::kLevels; ++n) differences[n] = differences[n + 1] - differences[n];
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const float* d = differences + step;
      float high = fmaxf(fmaxf(d[0], d[1]), d[2]);
      float low = fminf(fminf(d[0], d[1]), d[2]);
      high = fmaxf(high, fmaxf(__shfl_up_sync(~0U, high, 1), __shfl_down_sync(~0U, high, 1)));
      low = fminf(low, fminf(__shfl_up_sync(~0U, low, 1), __shfl_down_sync(~0U, low, 1)));
      if (tests && y > top &&
          math::is_extremum(values[step], fmaxf(high, fmaxf(greatest[step][0], greatest[step][1])),
                            fminf(low, fminf(least[step][0], least[step][1])), least_contrast))
        found |= 1ULL << ((y - 1 - top) * kSteps + step);
      values[step] = d[1];
      greatest[step][0] = greatest[step][1];
      greatest[step][1] = high;
      least[step][0] = least[step][1];
      least[step][1] = low;
    }
  }
  for (; found != 0; found &= found - 1) {
    const int bit = __ffsll(found) - 1;
    const int y = top + bit / kSteps;
    atomicMax(math::cell_of(space, job.octave, bit % kSteps, x, y),
              math::cell_key(space, job.octave, bit % kSteps, x, y));
  }
}

__global__ void __launch_bounds__(kTeamThreads) select_points(const SiftProblem* problems) {
  math::select_points(BlockTeam<kTeamThreads>{}, problems[blockIdx.x]);
}

__global__ void __launch_bounds__(kTeamThreads) number_features(const SiftProblem* problems) {
  math::number_features(BlockTeam<kTeamThreads>{}, problems[blockIdx.x]);
}

/// Each warp orients one point, or with `kDescribes` describes one feature.
template <bool kDescribes>
__global__ void __launch_bounds__(32 * kPointsPerBlock) examine(const SiftProblem* problems) {
  __shared__ math::SiftScratch scratch[kPointsPerBlock];
  const SiftProblem& problem = problems[blockIdx.y];
  const int warp = threadIdx.x / 32;
  const int index = blockIdx.x * kPointsPerBlock + warp;
  if constexpr (kDescribes) {
    if (index < problem.features->count) math::describe_feature(WarpTeam{}, problem, index, scratch[warp]);
  } else if (index < problem.state->point_count) {
    math::orient_point(WarpTeam{}, problem.space, problem.state->points[index], scratch[warp]);
  }
}

}  // namespace

cudaError_t launch(const Grid<SiftBaseJob>& grid, cudaStream_t stream) {
  base<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<BlurJob>& grid, const BlurJob& like, cudaStream_t stream) {
  math::visit_radius(like.blur.radius, [&](auto radius) {
    blur<decltype(radius)::kValue><<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

cudaError_t launch_begin_detection(const SiftBatch& batch, cudaStream_t stream) {
  begin_detection<<<batch.count, kTeamThreads, 0, stream>>>(batch.problems);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<ExtremaJob>& grid, cudaStream_t stream) {
  extrema<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch_description(const SiftBatch& batch, cudaStream_t stream) {
  const auto blocks_for = [&](int most) { return dim3(most / kPointsPerBlock, batch.count); };
  select_points<<<batch.count, kTeamThreads, 0, stream>>>(batch.problems);
  examine<false><<<blocks_for(FeatureSet::kMostPoints), 32 * kPointsPerBlock, 0, stream>>>(batch.problems);
  number_features<<<batch.count, kTeamThreads, 0, stream>>>(batch.problems);
  examine<true><<<blocks_for(FeatureSet::kMost), 32 * kPointsPerBlock, 0, stream>>>(batch.problems);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
