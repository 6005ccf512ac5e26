#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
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

  Gaps::iterator add_gap(std::uint8_t* data, Gap gap);
  void remove_gap(Gaps::iterator gap);
  Buffer take(Gaps::iterator gap, std::size_t bytes);
  void give_back(std::uint8_t* data, Gap gap);
  std::vector<Chunk> retire_idle_chunks(std::size_t incoming);
  Chunk map(std::size_t bytes) const;
  void unmap(Chunk chunk) const;

  Options options_;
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
