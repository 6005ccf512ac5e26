#include "kernels/tensor/boxes_kernel.h"

namespace warpline::kernels {
namespace {

template <typename T>
__global__ void __launch_bounds__(kBlockThreads) decode_boxes(Grid<BoxesJob> grid) {
  using Real = math::FloatFor<T>;
  constexpr int kBoxes = BoxesJob::kBoxesPerThread;
  const BoxesJob job = job_of_block(grid);
  const std::int64_t first =
      std::int64_t{blockIdx.x - job.first_block} * BoxesJob::kBoxesPerBlock + threadIdx.x;
  math::Box<T> deltas[kBoxes];
  math::Box<Real> anchors[kBoxes];
#pragma unroll
  for (int i = 0; i < kBoxes; ++i) {
    const std::int64_t box = math::lesser(first + i * kBlockThreads, job.boxes - 1);
    deltas[i] = static_cast<const math::Box<T>*>(job.deltas)[box];
    anchors[i] = static_cast<const math::Box<Real>*>(job.anchors)[job.anchor_count.divide(box).remainder];
  }
#pragma unroll
  for (int i = 0; i < kBoxes; ++i) {
    const std::int64_t box = first + i * kBlockThreads;
    if (box < job.boxes)
      static_cast<math::Box<Real>*>(job.destination)[box] =
          job.decoding.decode(math::box_as<Real>(deltas[i]), anchors[i]);
  }
}

}  // namespace

cudaError_t launch(const Grid<BoxesJob>& grid, const BoxesJob& like, cudaStream_t stream) {
  math::visit_real_type(like.type, [&](auto type) {
    decode_boxes<typename decltype(type)::Type><<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
