#include "kernels/common/copy_kernel.h"

namespace warpline::kernels {
namespace {

template <typename Word>
__device__ void copy_words(const math::StridedCopy& copy, std::int64_t first) {
  const std::int64_t end =
      first + CopyJob::kWordsPerBlock < copy.words ? first + CopyJob::kWordsPerBlock : copy.words;
  for (std::int64_t index = first + threadIdx.x; index < end; index += kBlockThreads)
    copy.copy_word<Word>(index);
}

__global__ void __launch_bounds__(kBlockThreads) copy_strided(Grid<CopyJob> grid) {
  const CopyJob& job = job_of_block(grid);
  const std::int64_t first = std::int64_t{blockIdx.x - job.first_block} * CopyJob::kWordsPerBlock;
  switch (job.copy.word_bytes) {
    case 16:
      return copy_words<uint4>(job.copy, first);
    case 8:
      return copy_words<std::uint64_t>(job.copy, first);
    case 4:
      return copy_words<std::uint32_t>(job.copy, first);
    case 2:
      return copy_words<std::uint16_t>(job.copy, first);
    default:
      return copy_words<std::uint8_t>(job.copy, first);
  }
}

}  // namespace

cudaError_t launch(const Grid<CopyJob>& grid, cudaStream_t stream) {
  copy_strided<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
