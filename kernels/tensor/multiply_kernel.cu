#include "kernels/tensor/multiply_kernel.h"

#include "kernels/common/bits.h"

namespace warpline::kernels {
namespace {

template <typename Product>
constexpr int kCount = 16 / sizeof(Product);

template <typename Product>
using Group = math::Group<Product, kCount<Product>>;

/// Finds the factor's elements for a group whose elements lie in several runs. Elements past `total` repeat
/// some other.
template <int kElements>
__device__ void find_scattered(const math::Broadcast& broadcast, std::int64_t first, std::int64_t total,
                               std::int64_t (&offsets)[kElements]) {
  if (broadcast.term_count > 1) {
#pragma unroll
    for (int i = 0; i < kElements; ++i) offsets[i] = broadcast.offset_of(math::lesser(first + i, total - 1));
    return;
  }
  // A single term, as for a factor by channel or by row, can be counted up without dividing again.
  const std::int64_t inner = broadcast.terms[0].inner.value;
  const std::int64_t length = broadcast.terms[0].length.value;
  if (inner == 1) {
    offsets[0] = broadcast.terms[0].length.divide(first).remainder;
#pragma unroll
    for (int i = 1; i < kElements; ++i) offsets[i] = offsets[i - 1] + 1 == length ? 0 : offsets[i - 1] + 1;
    return;
  }
  auto [place, within] = broadcast.terms[0].inner.divide(first);
  if (length != 0) place = broadcast.terms[0].length.divide(place).remainder;
#pragma unroll
  for (int i = 0; i < kElements; ++i) {
    offsets[i] = place;
    if (++within == inner && first + i + 1 < total) {
      within = 0;
      place = place + 1 == length ? 0 : place + 1;
    }
  }
}

/// Returns the factor's values for the group of the result that starts at `first`.
template <typename Product>
__device__ __forceinline__ Group<Product> load(const math::Factor& factor, std::int64_t first,
                                               std::int64_t total) {
  constexpr int kElements = kCount<Product>;
  const math::Broadcast& broadcast = factor.broadcast;
  const bool is_one_run = broadcast.run == total;
  const bool is_in_one_run = is_one_run || broadcast.run % kElements == 0;
  const int step = broadcast.step;
  std::int64_t offsets[kElements];
  if (is_in_one_run) {
    offsets[0] = is_one_run ? (step == 0 ? 0 : first) : broadcast.offset_of(first);
  } else {
    find_scattered(broadcast, first, total, offsets);
  }
  Group<Product> group;
  const auto load_as = [&](auto type) {
    using T = typename decltype(type)::Type;
    if constexpr (math::kPromotes<T, Product>) {
      const T* data = static_cast<const T*>(factor.data);
      __builtin_assume(__isGlobal(data));
      math::Group<T, kElements> loaded;
      if (is_in_one_run && step != 0) {
        loaded = *reinterpret_cast<const math::Group<T, kElements>*>(data + offsets[0]);
      } else {
        loaded.items[0] = data[offsets[0]];
#pragma unroll
        for (int i = 1; i < kElements; ++i)
          loaded.items[i] = is_in_one_run ? loaded.items[0] : data[offsets[i]];
      }
#pragma unroll
      for (int i = 0; i < kElements; ++i) group.items[i] = math::promoted<Product>(loaded.items[i]);
    }
  };
  math::visit_element_type(factor.type, load_as);
  return group;
}

/// This leaves a thread 48 registers. With 40 they spill, and with 64 too few loads are in flight. Turing
/// holds only 4 blocks.
#if __CUDA_ARCH__ >= 800
constexpr int kResidentBlocks = 5;
#else
constexpr int kResidentBlocks = 4;
#endif

/// A thread takes 16 bytes of the result at a time. It holds little, so that many threads keep the memory
/// busy.
template <typename Product>
__global__ void __launch_bounds__(kBlockThreads, sizeof(Product) > 2 ? kResidentBlocks : 4)
    multiply(Grid<MultiplyJob> grid) {
  constexpr int kStride = kBlockThreads * kCount<Product>;
  const MultiplyJob& job = job_of_block(grid);
  const std::int64_t total = job.bytes / static_cast<int>(sizeof(Product));
  std::int64_t first = std::int64_t{blockIdx.x - job.first_block} * MultiplyJob::kGroupsPerThread * kStride +
                       threadIdx.x * kCount<Product>;
  // A thread waits for each load before it starts the next, so the input of its later groups is sent for now.
  if (job.left.broadcast.run == total && job.left.broadcast.step != 0) {
    int bytes = 0;
    math::visit_element_type(job.left.type,
                             [&](auto type) { bytes = sizeof(typename decltype(type)::Type); });
#pragma unroll
    for (int g = 1; g < MultiplyJob::kGroupsPerThread; ++g) {
      const char* part = static_cast<const char*>(job.left.data) + (first + g * kStride) * bytes;
      if (first + g * kStride < total) math::prefetch(part);
    }
  }
#pragma unroll 1
  for (int g = 0; g < MultiplyJob::kGroupsPerThread && first < total; ++g, first += kStride) {
    Group<Product> group = load<Product>(job.left, first, total);
    const Group<Product> right = load<Product>(job.right, first, total);
#pragma unroll
    for (int i = 0; i < kCount<Product>; ++i) group.items[i] = group.items[i] * right.items[i];
    // The compiler would split a plain store of the group into one for each element.
    __stwb(reinterpret_cast<uint4*>(static_cast<Product*>(job.destination) + first),
           math::with_same_bits<uint4>(group));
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
