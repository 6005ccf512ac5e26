#include "kernels/transpose.h"

namespace warpline::kernels {
namespace {

using math::Transposition;

/// A thread has the same places in every tile, and keeps them in registers. The next tile's loads are in
/// flight while one is stored.
template <typename Word, int kWords>
__global__ void __launch_bounds__(Transposition::kThreads) transpose(Grid<TransposeJob> grid) {
  using Vector = math::Group<Word, kWords>;
  using Places = math::Group<std::uint16_t, kWords>;
  constexpr int kVectors = Transposition::vectors_per_thread(sizeof(Vector));
  __shared__ alignas(16) std::uint8_t stage[Transposition::stage_bytes(sizeof(Vector))];
  const TransposeJob& job = job_of_block(grid);
  const Transposition& transposition = job.transposition;
  const std::uint8_t* source = job.source;
  std::uint8_t* destination = job.destination;
  const int count = transposition.vectors_per_tile;
  const auto own = [](int i) { return static_cast<int>(threadIdx.x) + i * Transposition::kThreads; };

  std::int64_t source_offsets[kVectors];
  std::int64_t result_offsets[kVectors];
  Places places[kVectors];
#pragma unroll
  for (int i = 0; i < kVectors; ++i) {
    const int vector = min(own(i), count - 1);
    source_offsets[i] = transposition.source_offsets[vector];
    result_offsets[i] = transposition.result_offsets[vector];
    places[i] = reinterpret_cast<const Places*>(transposition.staged_words)[vector];
  }

  Vector loaded[kVectors];
  const auto load = [&](std::int64_t tile) {
    const Transposition::Origin origin = transposition.origin_of(tile);
#pragma unroll
    for (int i = 0; i < kVectors; ++i)
      loaded[i] = *reinterpret_cast<const Vector*>(source + origin.source + source_offsets[i]);
    return origin.result;
  };
  std::int64_t tile = std::int64_t{blockIdx.x - job.first_block} * job.tiles_per_block;
  const std::int64_t end = math::lesser(tile + job.tiles_per_block, transposition.tiles);
  for (std::int64_t next_origin = load(tile); tile < end; ++tile) {
    std::uint8_t* result = destination + next_origin;
#pragma unroll
    for (int i = 0; i < kVectors; ++i)
      *reinterpret_cast<Vector*>(stage + Transposition::staged_at(own(i) * sizeof(Vector))) = loaded[i];
    __syncthreads();
    if (tile + 1 < end) next_origin = load(tile + 1);
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      Vector vector;
#pragma unroll
      for (int word = 0; word < kWords; ++word)
        vector.items[word] = *reinterpret_cast<const Word*>(stage + places[i].items[word]);
      if (own(i) < count) *reinterpret_cast<Vector*>(result + result_offsets[i]) = vector;
    }
    __syncthreads();
  }
}

}  // namespace

cudaError_t launch(const Grid<TransposeJob>& grid, const TransposeJob& like, cudaStream_t stream) {
  math::visit_transposition_kind(like.transposition, [&](auto word, auto words) {
    transpose<typename decltype(word)::Type, decltype(words)::kValue>
        <<<grid.blocks, Transposition::kThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
