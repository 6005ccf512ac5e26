#include "kernels/tensor/runs_kernel.h"

namespace warpline::kernels {
namespace {

/// Returns the 16 bytes that start `skip` bytes into `low` and go on in `high`.
__device__ uint4 shifted(uint4 low, uint4 high, unsigned skip) {
  unsigned words[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int i = 0; i < 6; ++i) words[i] = (skip & 8) != 0 ? words[i + 2] : words[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) words[i] = (skip & 4) != 0 ? words[i + 1] : words[i];
  const auto word = [&](int i) { return __funnelshift_r(words[i], words[i + 1], 8 * skip); };
  return {word(0), word(1), word(2), word(3)};
}

/// Copies the chunk of the result at `at`, which has parts of several runs.
template <typename Word>
__device__ void gather_chunk(const math::Runs& runs, const std::uint8_t* source, std::int64_t at,
                             std::uint8_t* destination) {
  constexpr int kWords = 16 / sizeof(Word);
  auto [run, within] = runs.run_bytes.divide(at);
  const std::uint8_t* start = source + runs.source_of(run);
  math::Group<Word, kWords> chunk{};
#pragma unroll
  for (int i = 0; i < kWords; ++i, within += sizeof(Word)) {
    if (at + i * static_cast<int>(sizeof(Word)) >= runs.total_bytes) break;
    if (within == runs.run_bytes.value) {
      start = source + runs.source_of(++run);
      within = 0;
    }
    chunk.items[i] = *reinterpret_cast<const Word*>(start + within);
  }
  *reinterpret_cast<math::Group<Word, kWords>*>(destination + at) = chunk;
}

/// A thread stores aligned chunks of 16 bytes. One that lies within a run comes from one or two aligned
/// loads.
template <typename Word>
__global__ void __launch_bounds__(kBlockThreads) copy_runs(Grid<RunsJob> grid) {
  constexpr int kChunks = RunsJob::kChunksPerThread;
  constexpr bool kIsAligned = sizeof(Word) == 16;
  const RunsJob& job = job_of_block(grid);
  const math::Runs runs = job.runs;
  const std::uint8_t* source = job.source;
  std::uint8_t* destination = job.destination;
  const std::int64_t first =
      std::int64_t{blockIdx.x - job.first_block} * RunsJob::kBytesPerBlock + 16 * threadIdx.x;
  const auto chunk_at = [&](int i) { return first + 16 * kBlockThreads * i; };

  std::int64_t offsets[kChunks];
#pragma unroll
  for (int i = 0; i < kChunks; ++i) {
    const auto [run, within] = runs.run_bytes.divide(chunk_at(i));
    offsets[i] = chunk_at(i) < runs.total_bytes && (kIsAligned || within + 16 <= runs.run_bytes.value)
                     ? runs.source_of(run) + within
                     : -1;
  }
  uint4 low[kChunks];
  uint4 high[kChunks];
#pragma unroll
  for (int i = 0; i < kChunks; ++i) {
    if (offsets[i] < 0) continue;
    low[i] = __ldg(reinterpret_cast<const uint4*>(source + (offsets[i] & ~15)));
    if (!kIsAligned) high[i] = __ldg(reinterpret_cast<const uint4*>(source + ((offsets[i] + 15) & ~15)));
  }
#pragma unroll
  for (int i = 0; i < kChunks; ++i) {
    if (offsets[i] >= 0)
      *reinterpret_cast<uint4*>(destination + chunk_at(i)) =
          kIsAligned ? low[i] : shifted(low[i], high[i], offsets[i] & 15);
  }
  if constexpr (!kIsAligned) {
#pragma unroll
    for (int i = 0; i < kChunks; ++i) {
      if (offsets[i] < 0 && chunk_at(i) < runs.total_bytes)
        gather_chunk<Word>(runs, source, chunk_at(i), destination);
    }
  }
}

}  // namespace

cudaError_t launch(const Grid<RunsJob>& grid, const RunsJob& like, cudaStream_t stream) {
  math::visit_word(like.kind(), [&](auto word) {
    copy_runs<typename decltype(word)::Type><<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
