#include "kernels/convert/convert_kernel.h"

namespace warpline::kernels {
namespace {

__global__ void __launch_bounds__(kBlockThreads) convert(Grid<ConvertJob> grid) {
  const ConvertJob& job = job_of_block(grid);
  const std::int64_t first = std::int64_t{blockIdx.x - job.first_block} * ConvertJob::kPixelsPerBlock;
  const std::int64_t end = math::lesser(first + ConvertJob::kPixelsPerBlock, job.pixels);
  math::convert_run(job.conversion,
                    {job.source, job.destination, first + threadIdx.x, end, kBlockThreads, job.fallback});
}

}  // namespace

cudaError_t launch(const Grid<ConvertJob>& grid, cudaStream_t stream) {
  convert<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
