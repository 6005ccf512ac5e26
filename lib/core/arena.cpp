#include "core/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace warpline {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kSmallestChunk = 4 * kMiB;
/// The steps grow with the arena, since large files would leave much of each small chunk unused.
constexpr std::size_t kLargestStep = 32 * kMiB;

std::size_t padded(std::size_t bytes) {
  return round_up(std::max<std::size_t>(bytes, 1), kAlignment);
}

}  // namespace

Arena::~Arena() {
  for (const Chunk chunk : chunks_) unmap(chunk);
}

Buffer Arena::allocate(std::size_t bytes) {
  if (bytes < options_.smallest_request) return heap().allocate(bytes);
  const std::size_t needed = padded(bytes);
  std::unique_lock lock(mutex_);
  const auto fit = by_size_.lower_bound({needed, nullptr});
  auto best = fit == by_size_.end() ? gaps_.end() : gaps_.find(fit->second);
  if (best == gaps_.end()) {
    const std::size_t chunk_bytes =
        round_up(std::max({needed, kSmallestChunk, std::min(mapped_ / 32, kLargestStep)}), kHugePage);
    const std::vector<Chunk> idle = retire_idle_chunks(chunk_bytes);
    lock.unlock();  // Mapping and pinning take milliseconds.
    for (const Chunk chunk : idle) unmap(chunk);
    const Chunk chunk = map(chunk_bytes);
    lock.lock();
    chunks_.push_back(chunk);
    mapped_ += chunk.size();
    best = add_gap(chunk.data(), {chunk.size(), chunk.data()});
  }
  return take(best, bytes);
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

Buffer Arena::take(Gaps::iterator gap, std::size_t bytes) {
  std::uint8_t* data = gap->first;
  const Gap taken{padded(bytes), gap->second.chunk};
  // The owner is armed last: were making it to throw, its deleter would wait for the lock held here.
  struct Lease {
    Arena* arena = nullptr;
    std::uint8_t* data = nullptr;
    Gap gap{};
    ~Lease() {
      if (arena != nullptr) arena->give_back(data, gap);
    }
  };
  const auto lease = std::make_shared<Lease>();
  if (gap->second.size > taken.size) add_gap(data + taken.size, {gap->second.size - taken.size, taken.chunk});
  remove_gap(gap);
  used_ += taken.size;
  peak_used_ = std::max(peak_used_, used_);
  lease->arena = this;
  lease->data = data;
  lease->gap = taken;
  return {{lease, data}, bytes};
}

void Arena::give_back(std::uint8_t* data, Gap gap) {
  const std::lock_guard lock(mutex_);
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
