#include "kernels/multiply.h"

namespace warpline::kernels {
namespace {

constexpr int kGroups = MultiplyJob::kGroupsPerThread;

/// A thread's groups of 16 bytes of the result, of which the first starts at the element `first`. Those past
/// the end repeat the last.
template <typename Product>
struct Share {
  static constexpr int kCount = 16 / sizeof(Product);
  using Group = math::Group<Product, kCount>;

  std::int64_t first;
  std::int64_t total;

  __device__ std::int64_t start_of(int group) const { return first + group * kBlockThreads * kCount; }

  template <typename T>
  __device__ void load_as(const math::Factor& factor, Group (&groups)[kGroups]) const {
    const math::Broadcast& broadcast = factor.broadcast;
    const T* data = static_cast<const T*>(factor.data);
    __builtin_assume(__isGlobal(data));
    const std::int64_t last_start = (total - 1) / kCount * kCount;
    if (broadcast.run % kCount != 0 && broadcast.run != total) {
#pragma unroll
      for (int i = 0; i < kGroups * kCount; ++i) {
        const std::int64_t index = math::lesser(start_of(i / kCount) + i % kCount, total - 1);
        groups[i / kCount].items[i % kCount] = math::promoted<Product>(data[broadcast.offset_of(index)]);
      }
      return;
    }
    const T* starts[kGroups];
#pragma unroll
    for (int g = 0; g < kGroups; ++g)
      starts[g] = data + broadcast.offset_of(math::lesser(start_of(g), last_start));
    if (broadcast.step == 0) {
#pragma unroll
      for (int i = 0; i < kGroups * kCount; ++i)
        groups[i / kCount].items[i % kCount] = math::promoted<Product>(*starts[i / kCount]);
      return;
    }
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
      const auto loaded = *reinterpret_cast<const math::Group<T, kCount>*>(starts[g]);
#pragma unroll
      for (int i = 0; i < kCount; ++i) groups[g].items[i] = math::promoted<Product>(loaded.items[i]);
    }
  }

  __device__ void load(const math::Factor& factor, Group (&groups)[kGroups]) const {
    math::visit_element_type(factor.type, [&](auto type) {
      using T = typename decltype(type)::Type;
      if constexpr (math::kPromotes<T, Product>) load_as<T>(factor, groups);
    });
  }
};

template <typename Product>
__global__ void __launch_bounds__(kBlockThreads) multiply(Grid<MultiplyJob> grid) {
  using Group = typename Share<Product>::Group;
  constexpr int kCount = Share<Product>::kCount;
  const MultiplyJob& job = job_of_block(grid);
  const Share<Product> share{
      (std::int64_t{blockIdx.x - job.first_block} * kGroups * kBlockThreads + threadIdx.x) * kCount,
      job.bytes / static_cast<int>(sizeof(Product))};
  Product* destination = static_cast<Product*>(job.destination);
  Group lefts[kGroups];
  Group rights[kGroups];
  share.load(job.left, lefts);
  share.load(job.right, rights);
#pragma unroll
  for (int g = 0; g < kGroups; ++g) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) lefts[g].items[i] = lefts[g].items[i] * rights[g].items[i];
    if (share.start_of(g) < share.total)
      *reinterpret_cast<Group*>(destination + share.start_of(g)) = lefts[g];
  }
}

}  // namespace

cudaError_t launch(const Grid<MultiplyJob>& grid, const MultiplyJob& like, cudaStream_t stream) {
  math::visit_product_type(like.type, [&](auto type) {
    multiply<typename decltype(type)::Type><<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
