#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "core/adaptive_mutex.h"
#include "core/buffer.h"

namespace warpline {

/// Hands out parts of large mappings and takes them back for reuse, because fresh pages are slow:
/// each must be faulted in, and for a GPU pinned as well. Grows in steps, as far as the demand goes.
class Arena final : public Allocator {
 public:
  using Chunk = std::span<std::uint8_t>;

  struct Options {
    /// Idle chunks are unmapped rather than let the arena grow past this.
    std::size_t keep_bytes = SIZE_MAX;
    /// Smaller requests go to the heap, which reuses them well.
    std::size_t smallest_request = 0;
    /// Called after a chunk is mapped and before it is unmapped; neither may throw.
    std::function<void(Chunk)> on_map;
    std::function<void(Chunk)> on_unmap;
  };

  /// Returns the options for pageable memory that holds pictures.
  static Options for_pixels(std::size_t keep_bytes) {
    return {.keep_bytes = keep_bytes, .smallest_request = kMiB / 8};
  }

  explicit Arena(Options options) : options_(std::move(options)) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() override;

  Buffer allocate(std::size_t bytes) override;
  std::size_t mapped_bytes() const;

 private:
  struct Gap {
    std::size_t size;
    const std::uint8_t* chunk;
  };

  using Gaps = std::map<std::uint8_t*, Gap>;

  struct Block {
    std::uint8_t* data;
    Gap gap;
  };

  /// Small blocks of one size that have been given back, and are handed out again as they are. With a block
  /// for each small file, the threads would else spend more time waiting for the gaps than on the files.
  struct alignas(64) Spares {
    AdaptiveMutex mutex;
    std::vector<Block> blocks;
  };

  /// A small block has one of eight sizes in each octave.
  static constexpr std::size_t kSpareSizes = 9 + 8 * 9;

  std::optional<Block> take_spare(std::size_t size);
  void merge_spares();
  Block carve(std::size_t size);
  Gaps::iterator best_fit(std::size_t size);
  Gaps::iterator add_gap(std::uint8_t* data, Gap gap);
  void remove_gap(Gaps::iterator gap);
  void give_back(Block block) noexcept;
  void merge(std::uint8_t* data, Gap gap);
  std::vector<Chunk> retire_idle_chunks(std::size_t incoming);
  Chunk map(std::size_t bytes) const;
  void unmap(Chunk chunk) const;

  Options options_;
  std::array<Spares, kSpareSizes> spares_;
  /// It guards the members below, and is taken before that of any Spares.
  mutable AdaptiveMutex mutex_;
  std::vector<Chunk> chunks_;
  Gaps gaps_;
  /// This lists the same gaps, for finding the best fit.
  std::set<std::pair<std::size_t, std::uint8_t*>> by_size_;
  std::size_t mapped_ = 0;
  std::size_t used_ = 0;
  std::size_t peak_used_ = 0;
};

}  // namespace warpline
