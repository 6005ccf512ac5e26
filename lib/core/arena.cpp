#include "core/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace warpline {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kSmallestChunk = 4 * kMiB;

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
  auto best = gaps_.end();
  for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
    if (gap->second.size >= needed && (best == gaps_.end() || gap->second.size < best->second.size))
      best = gap;
  }
  if (best == gaps_.end()) {
    const std::size_t chunk_bytes = std::max(kSmallestChunk, round_up(needed, kHugePage));
    const std::vector<Chunk> idle = retire_idle_chunks(chunk_bytes);
    lock.unlock();  // Mapping and pinning take milliseconds.
    for (const Chunk chunk : idle) unmap(chunk);
    const Chunk chunk = map(chunk_bytes);
    lock.lock();
    chunks_.push_back(chunk);
    mapped_ += chunk.size();
    best = gaps_.emplace(chunk.data(), Gap{chunk.size(), chunk.data()}).first;
  }
  return take(best, bytes);
}

std::size_t Arena::mapped_bytes() const {
  const std::lock_guard lock(mutex_);
  return mapped_;
}

Buffer Arena::take(std::map<std::uint8_t*, Gap>::iterator gap, std::size_t bytes) {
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
  if (gap->second.size > taken.size) {
    gaps_.emplace(data + taken.size, Gap{gap->second.size - taken.size, taken.chunk});
  }
  gaps_.erase(gap);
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
  const auto absorb_next = [this](auto first) {
    const auto next = std::next(first);
    if (next != gaps_.end() && next->second.chunk == first->second.chunk &&
        next->first == first->first + first->second.size) {
      first->second.size += next->second.size;
      gaps_.erase(next);
    }
  };
  const auto freed = gaps_.emplace(data, gap).first;
  absorb_next(freed);
  if (freed != gaps_.begin()) absorb_next(std::prev(freed));
}

// Without this, a run of ever larger images would leave a trail of chunks too small for any later one.
std::vector<Arena::Chunk> Arena::retire_idle_chunks(std::size_t incoming) {
  const std::size_t allowed = std::min(options_.keep_bytes, 2 * std::max(peak_used_, used_ + incoming));
  std::vector<Chunk> idle;
  std::erase_if(chunks_, [&](Chunk chunk) {
    const auto gap = gaps_.find(chunk.data());
    if (mapped_ + incoming <= allowed || gap == gaps_.end() || gap->second.size != chunk.size()) return false;
    idle.push_back(chunk);
    gaps_.erase(gap);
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
