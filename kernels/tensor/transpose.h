#pragma once

#include <cstdint>

#include "kernels/common/element.h"

namespace warpline::math {

/// A transposition moves a tile at a time. A tile is a box that has long contiguous runs both in the source
/// and in the result. It is read in vectors into a stage, in the source's order, and each vector of the
/// result is then put together from words of the stage. The last tile along an axis overlaps its neighbour,
/// so all are whole and share one set of tables.
struct Transposition {
  /// There is one axis more than an array has, for the words of an element.
  static constexpr int kMostAxes = 9;
  static constexpr int kThreads = 256;

  /// Returns enough loads in flight to keep a GPU's memory busy, as far as its registers allow.
  WARPLINE_PORTABLE static constexpr int vectors_per_thread(int word_bytes, int vector_bytes) {
    return vector_bytes == 16 ? 4 : vector_bytes == word_bytes && word_bytes <= 4 ? 16 : 8;
  }
  WARPLINE_PORTABLE static constexpr int tile_bytes(int word_bytes, int vector_bytes) {
    return kThreads * vectors_per_thread(word_bytes, vector_bytes) * vector_bytes;
  }

  /// Leaves a gap after each 128 bytes and another after each 4096, so that a column of the stage is spread
  /// over the banks of shared memory.
  WARPLINE_PORTABLE static constexpr int staged_at(int byte, int word_bytes) {
    return byte + (word_bytes < 4 ? 4 : word_bytes) * ((byte >> 7) + (byte >> 12));
  }

  WARPLINE_PORTABLE static constexpr int stage_bytes(int word_bytes, int vector_bytes) {
    return staged_at(tile_bytes(word_bytes, vector_bytes), word_bytes);
  }

  /// Describes an axis that has several tiles. Strides are in bytes.
  struct Axis {
    Divisor tiles;
    std::int64_t tile_length;
    std::int64_t last_start;
    std::int64_t source_stride;
    std::int64_t result_stride;
  };

  struct Origin {
    std::int64_t source;
    std::int64_t result;
  };

  int word_bytes;
  int vector_bytes;
  int vectors_per_tile;
  std::int64_t tiles;
  int axis_count;
  Axis axes[kMostAxes];
  /// These tables give, in bytes, each vector's offset from its tile's origin, and the place in the stage of
  /// each word of the result.
  const std::int64_t* source_offsets;
  const std::int64_t* result_offsets;
  const std::uint16_t* staged_words;

  WARPLINE_PORTABLE Origin origin_of(std::int64_t tile) const {
    Origin origin{0, 0};
    for (int i = 0; i < axis_count; ++i) {
      const Divisor::Result place = axes[i].tiles.divide(tile);
      const std::int64_t start = lesser(place.remainder * axes[i].tile_length, axes[i].last_start);
      origin.source += start * axes[i].source_stride;
      origin.result += start * axes[i].result_stride;
      tile = place.quotient;
    }
    return origin;
  }
};

/// Calls `visit(Tag<Word>{}, Count<words in a vector>{})`. A vector is a word, or has 4 or 16 bytes.
template <typename Visitor>
inline void visit_transposition_kind(const Transposition& transposition, Visitor&& visit) {
  visit_word(transposition.word_bytes, [&](auto word) {
    constexpr int kBytes = sizeof(typename decltype(word)::Type);
    if (transposition.vector_bytes == 16) return visit(word, Count<16 / kBytes>{});
    if (transposition.vector_bytes == 4) return visit(word, Count<(kBytes < 4 ? 4 / kBytes : 1)>{});
    visit(word, Count<1>{});
  });
}

}  // namespace warpline::math
