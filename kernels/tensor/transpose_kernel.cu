#include "kernels/tensor/transpose_kernel.h"

namespace warpline::kernels {
namespace {

using math::Transposition;

/// A thread has the same places in every tile, and keeps them in registers. The next tile's loads are in
/// flight while one is stored.
template <typename Word, int kWords>
__global__ void __launch_bounds__(Transposition::kThreads, sizeof(Word) * kWords < 16 ? 2 : 3)
    transpose(Grid<TransposeJob> grid) {
  using Vector = math::Group<Word, kWords>;
  // The stage has gaps, so a vector goes into it in parts of at least a bank's width.
  using Part = std::conditional_t<(sizeof(Word) < 4 && sizeof(Vector) >= 4), std::uint32_t, Word>;
  using Parts = math::Group<Part, sizeof(Vector) / sizeof(Part)>;
  constexpr int kVectors = Transposition::vectors_per_thread(sizeof(Word), sizeof(Vector));
  constexpr int kPairs = (kWords + 1) / 2;
  __shared__ alignas(16) std::uint8_t stage[Transposition::stage_bytes(sizeof(Word), sizeof(Vector))];
  const TransposeJob& job = job_of_block(grid);
  const Transposition& transposition = job.transposition;
  const std::uint8_t* source = job.source;
  std::uint8_t* destination = job.destination;
  const int count = transposition.vectors_per_tile;
  const auto own = [](int i) { return static_cast<int>(threadIdx.x) + i * Transposition::kThreads; };

  std::int64_t source_offsets[kVectors];
  std::int64_t result_offsets[kVectors];
  math::Group<std::uint32_t, kPairs> places[kVectors];
#pragma unroll
  for (int i = 0; i < kVectors; ++i) {
    const int vector = min(own(i), count - 1);
    source_offsets[i] = transposition.source_offsets[vector];
    result_offsets[i] = transposition.result_offsets[vector];
    if constexpr (kWords == 1) {
      places[i] = {transposition.staged_words[vector]};
    } else {
      places[i] =
          reinterpret_cast<const math::Group<std::uint32_t, kPairs>*>(transposition.staged_words)[vector];
    }
  }

  Parts loaded[kVectors];
  const auto load = [&](std::int64_t tile) {
    const Transposition::Origin origin = transposition.origin_of(tile);
    const std::uint8_t* corner = source + origin.source;
    __builtin_assume(__isGlobal(corner));
#pragma unroll
    for (int i = 0; i < kVectors; ++i)
      loaded[i] = *reinterpret_cast<const Parts*>(corner + source_offsets[i]);
    return origin.result;
  };
  std::int64_t tile = std::int64_t{blockIdx.x - job.first_block} * job.tiles_per_block;
  const std::int64_t end = math::lesser(tile + job.tiles_per_block, transposition.tiles);
#pragma unroll 1
  for (std::int64_t next_origin = load(tile); tile < end; ++tile) {
    std::uint8_t* result = destination + next_origin;
    __builtin_assume(__isGlobal(result));
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      Part* parts =
          reinterpret_cast<Part*>(stage + Transposition::staged_at(own(i) * sizeof(Vector), sizeof(Word)));
#pragma unroll
      for (int part = 0; part < sizeof(Vector) / sizeof(Part); ++part) parts[part] = loaded[i].items[part];
    }
    __syncthreads();
    if (tile + 1 < end) next_origin = load(tile + 1);
    // This is always 0. Without it the compiler would unpack every place before the loop, into twice the
    // registers.
    const auto opaque = static_cast<unsigned>(tile >> 62);
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      Vector vector;
#pragma unroll
      for (int word = 0; word < kWords; ++word) {
        const unsigned place =
            __byte_perm(places[i].items[word / 2], opaque, word % 2 == 0 ? 0x4410 : 0x4432);
        vector.items[word] = *reinterpret_cast<const Word*>(stage + place);
      }
      if (own(i) < count)
        *reinterpret_cast<Parts*>(result + result_offsets[i]) = math::with_same_bits<Parts>(vector);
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
