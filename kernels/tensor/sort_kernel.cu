#include "kernels/tensor/sort_kernel.h"

namespace warpline::kernels {
namespace {

__global__ void __launch_bounds__(kBlockThreads) merge_runs(Grid<SortJob> grid, int pass) {
  const SortJob& job = job_of_block(grid);
  const auto [line, place] =
      job.length.divide(std::int64_t{blockIdx.x - job.first_block} * kBlockThreads + threadIdx.x);
  const std::int64_t run = std::int64_t{1} << pass;
  const std::int64_t own_rank = place & (run - 1);
  if (line >= job.lines || own_rank >= job.kept) return;
  const math::WideRanked* from = job.entries[pass % 2] + line * job.length.value;
  const math::WideRanked own = from[place];
  const std::int64_t other = (place - own_rank) ^ run;
  std::int64_t low = 0;
  for (std::int64_t high = math::lesser(math::lesser(run, job.kept - own_rank), job.length.value - other);
       low < high;) {
    const std::int64_t middle = (low + high) / 2;
    from[other + middle].precedes(own) ? low = middle + 1 : high = middle;
  }
  if (own_rank + low < job.kept)
    job.entries[1 - pass % 2][line * job.length.value + (other & ~run) + own_rank + low] = own;
}

}  // namespace

cudaError_t launch(const Grid<SortJob>& grid, int pass, cudaStream_t stream) {
  merge_runs<<<grid.blocks, kBlockThreads, 0, stream>>>(grid, pass);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
