#include "core/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace warpline {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kSmallestChunk = 4 * kMiB;
/// The steps grow with the arena, since large files would leave much of each small chunk unused.
constexpr std::size_t kLargestStep = 32 * kMiB;

constexpr std::size_t kLargestSpare = kMiB;

/// Tells by how many bits the sizes of blocks near `size` step.
unsigned step_bits(std::size_t size) {
  return std::max<unsigned>(std::bit_width(size - 1), 12) - 4;
}

std::size_t padded(std::size_t bytes) {
  bytes = std::max<std::size_t>(bytes, 1);
  return round_up(bytes, bytes <= kLargestSpare ? std::size_t{1} << step_bits(bytes) : kAlignment);
}

/// Numbers the padded sizes up to `kLargestSpare`.
std::size_t spare_index(std::size_t size) {
  return std::size_t{8} * (step_bits(size) - 8) + (size >> step_bits(size));
}

}  // namespace

Arena::~Arena() {
  for (const Chunk chunk : chunks_) unmap(chunk);
}

Buffer Arena::allocate(std::size_t bytes) {
  if (bytes < options_.smallest_request) return heap().allocate(bytes);
  struct Lease {
    Arena* arena = nullptr;
    Block block{};
    ~Lease() {
      if (arena != nullptr) arena->give_back(block);
    }
  };
  const auto lease = std::make_shared<Lease>();
  const std::optional<Block> spare = take_spare(padded(bytes));
  lease->block = spare ? *spare : carve(padded(bytes));
  lease->arena = this;
  return {{lease, lease->block.data}, bytes};
}

std::optional<Arena::Block> Arena::take_spare(std::size_t size) {
  if (size > kLargestSpare) return std::nullopt;
  Spares& spares = spares_.at(spare_index(size));
  const std::lock_guard lock(spares.mutex);
  if (spares.blocks.empty()) return std::nullopt;
  const Block block = spares.blocks.back();
  spares.blocks.pop_back();
  return block;
}

void Arena::merge_spares() {
  for (Spares& spares : spares_) {
    std::unique_lock lock(spares.mutex);
    const std::vector<Block> blocks = std::exchange(spares.blocks, {});
    lock.unlock();
    for (const Block& block : blocks) merge(block.data, block.gap);
  }
}

Arena::Gaps::iterator Arena::best_fit(std::size_t size) {
  const auto fit = by_size_.lower_bound({size, nullptr});
  return fit == by_size_.end() ? gaps_.end() : gaps_.find(fit->second);
}

Arena::Block Arena::carve(std::size_t size) {
  std::unique_lock lock(mutex_);
  auto gap = best_fit(size);
  if (gap == gaps_.end()) {
    merge_spares();
    gap = best_fit(size);
  }
  if (gap == gaps_.end()) {
    const std::size_t chunk_bytes =
        round_up(std::max({size, kSmallestChunk, std::min(mapped_ / 32, kLargestStep)}), kHugePage);
    const std::vector<Chunk> idle = retire_idle_chunks(chunk_bytes);
    lock.unlock();  // Mapping and pinning take milliseconds.
    for (const Chunk chunk : idle) unmap(chunk);
    const Chunk chunk = map(chunk_bytes);
    lock.lock();
    chunks_.push_back(chunk);
    mapped_ += chunk.size();
    gap = add_gap(chunk.data(), {chunk.size(), chunk.data()});
  }
  const Block block{gap->first, {size, gap->second.chunk}};
  if (gap->second.size > size) add_gap(block.data + size, {gap->second.size - size, block.gap.chunk});
  remove_gap(gap);
  used_ += size;
  peak_used_ = std::max(peak_used_, used_);
  return block;
}

std::size_t Arena::mapped_bytes() const {
  const std::lock_guard lock(mutex_);
  return mapped_;
}

Arena::Gaps::iterator Arena::add_gap(std::uint8_t* data, Gap gap) {
  by_size_.emplace(gap.size, data);
  return gaps_.emplace(data, gap).first;
}

void Arena::remove_gap(Gaps::iterator gap) {
  by_size_.erase({gap->second.size, gap->first});
  gaps_.erase(gap);
}

void Arena::give_back(Block block) noexcept try {
  if (block.gap.size > kLargestSpare) {
    const std::lock_guard lock(mutex_);
    return merge(block.data, block.gap);
  }
  Spares& spares = spares_[spare_index(block.gap.size)];
  const std::lock_guard lock(spares.mutex);
  spares.blocks.push_back(block);
} catch (
    const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the block stays unused until the arena goes
}

void Arena::merge(std::uint8_t* data, Gap gap) {
  used_ -= gap.size;
  if (const auto next = gaps_.find(data + gap.size); next != gaps_.end() && next->second.chunk == gap.chunk) {
    gap.size += next->second.size;
    remove_gap(next);
  }
  if (auto previous = gaps_.lower_bound(data); previous != gaps_.begin()) {
    --previous;
    if (previous->second.chunk == gap.chunk && previous->first + previous->second.size == data) {
      data = previous->first;
      gap.size += previous->second.size;
      remove_gap(previous);
    }
  }
  add_gap(data, gap);
}

// Without this, a run of ever larger images would leave a trail of chunks too small for any later one.
std::vector<Arena::Chunk> Arena::retire_idle_chunks(std::size_t incoming) {
  const std::size_t allowed = std::min(options_.keep_bytes, 2 * std::max(peak_used_, used_ + incoming));
  std::vector<Chunk> idle;
  if (mapped_ + incoming <= allowed) return idle;
  std::erase_if(chunks_, [&](Chunk chunk) {
    const auto gap = gaps_.find(chunk.data());
    if (mapped_ + incoming <= allowed || gap == gaps_.end() || gap->second.size != chunk.size()) return false;
    idle.push_back(chunk);
    remove_gap(gap);
    mapped_ -= chunk.size();
    return true;
  });
  return idle;
}

Arena::Chunk Arena::map(std::size_t bytes) const {
  void* data = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  ::madvise(data, bytes, MADV_HUGEPAGE);  // A hint: ordinary pages work too.
  const Chunk chunk(static_cast<std::uint8_t*>(data), bytes);
  if (options_.on_map) options_.on_map(chunk);
  return chunk;
}

void Arena::unmap(Chunk chunk) const {
  if (options_.on_unmap) options_.on_unmap(chunk);
  ::munmap(chunk.data(), chunk.size());
}

}  // namespace warpline
