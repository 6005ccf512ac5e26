#include "runtime/cuda/stream.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "runtime/cuda/cuda_buffer.h"

namespace warpline::gpu {

Stream::Stream(CudaDevice& device) : device_(device), owned_(new_stream()), stream_(owned_.get()) {}

Stream::~Stream() {
  end_batch(false);
}

void* Stream::cut(Slabs& slabs, std::size_t bytes) {
  // Apart, each array has bounds that compute-sanitizer sees.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets it
  static const bool keeps_apart = std::getenv("WARPLINE_SEPARATE_ALLOCATIONS") != nullptr;
  if (keeps_apart || bytes > slabs.slab_bytes / 4)
    return slabs.taken.emplace_back(device_.allocate(bytes, get()));
  const auto taken = round_up<std::size_t>(std::max<std::size_t>(bytes, 1), 256);
  if (slabs.rest.size() < taken) {
    void* slab = slabs.taken.emplace_back(device_.allocate(slabs.slab_bytes, get()));
    slabs.rest = {static_cast<std::uint8_t*>(slab), slabs.slab_bytes};
  }
  return std::exchange(slabs.rest, slabs.rest.subspan(taken)).data();
}

void Stream::free(Slabs& slabs) const noexcept {
  for (void* data : slabs.taken) check_later(cudaFreeAsync(data, get()));
  slabs = {slabs.slab_bytes};
}

void* Stream::allocate(std::size_t bytes) {
  if (expects_repeats_ && first_slab_.empty()) {
    const std::size_t size = batch_memory_.slab_bytes;
    batch_memory_.rest = first_slab_ = {static_cast<std::uint8_t*>(cut(constant_memory_, size)), size};
  }
  return cut(batch_memory_, bytes);
}

const void* Stream::upload_jobs(ByteView bytes) {
  constexpr std::size_t kMostKept = 32;
  constexpr std::size_t kMostBytes = 2048;
  if (!expects_repeats_ || bytes.size() > kMostBytes) return upload(bytes);
  kept_jobs_.resize(kMostKept);
  auto kept = std::ranges::find_if(
      kept_jobs_, [&](const KeptJobs& jobs) { return std::ranges::equal(jobs.bytes, bytes); });
  if (kept == kept_jobs_.end()) {
    kept = std::ranges::min_element(kept_jobs_, {}, &KeptJobs::last_batch);
    // This batch may not have launched those jobs yet.
    if (kept->last_batch == batch_number_) return upload(bytes);
    if (kept->data == nullptr) kept->data = cut(constant_memory_, kMostBytes);
    kept->bytes.assign(bytes.begin(), bytes.end());
    copy_through_staging(kept->data, bytes);
  }
  kept->last_batch = batch_number_;
  return kept->data;
}

std::shared_ptr<const DeviceBuffer> Stream::allocate_owned(std::size_t bytes) {
  if (!owned_ready_) owned_ready_ = std::make_shared<Event>();
  return std::make_shared<CudaBuffer>(device_, get(), bytes, owned_ready_);
}

void Stream::mark_ready() {
  if (owned_ready_) std::exchange(owned_ready_, nullptr)->record(get());
}

Stream::Scratch Stream::scratch(std::size_t bytes) {
  return {device_.allocate(bytes, get()),
          [stream = get()](void* data) { check_later(cudaFreeAsync(data, stream)); }};
}

// One cudaMemcpyBatchAsync for a batch's arrays would save the host some time. But with driver 580 on a busy
// GPU, runs that used it have given a wrong array and a corrupted command stream.
void Stream::copy_up(void* destination, ByteView source) {
  check(cudaMemcpyAsync(destination, source.data(), source.size(), cudaMemcpyHostToDevice, get()),
        "uploading");
}

void Stream::copy_on_device(void* destination, const void* source, std::size_t bytes) {
  check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToDevice, get()), "copying");
}

void Stream::copy_through_staging(void* destination, ByteView bytes) {
  auto* pinned = static_cast<std::uint8_t*>(landing(bytes.size()));
  std::ranges::copy(bytes, pinned);
  copy_up(destination, {pinned, bytes.size()});
}

void* Stream::landing(std::size_t bytes) {
  return staged_.emplace_back(device_.staging().allocate(bytes)).data();
}

void Stream::download(void* destination, const void* source, std::size_t bytes) {
  check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToHost, get()), "downloading");
}

void Stream::clear(void* data, std::size_t bytes) const {
  check(cudaMemsetAsync(data, 0, bytes, get()), "clearing memory");
}

void Stream::wait() {
  reached_.record(get());
  reached_.wait();
}

void* Stream::upload(ByteView bytes) {
  void* data = allocate(bytes.size());
  copy_through_staging(data, bytes);
  return data;
}

Stream::Constant Stream::constant(const std::shared_ptr<const void>& owner, int variant, std::size_t bytes) {
  if (const auto found = constants_.find({owner, variant}); found != constants_.end())
    return {found->second, false};
  void* data = cut(constant_memory_, bytes);
  constants_.emplace(std::pair(owner, variant), data);
  constant_bytes_ += bytes;
  largest_constant_ = std::max(largest_constant_, bytes);
  return {data, true};
}

const void* Stream::constant_copy(const std::shared_ptr<const void>& owner, int variant, ByteView bytes) {
  const Constant copy = constant(owner, variant, bytes.size());
  if (copy.is_new) copy_through_staging(copy.data, bytes);
  return copy.data;
}

void Stream::free_device_memory(bool with_constants) noexcept {
  // This does not count the largest constant, which may be a run's reference. It holds the filter tables for
  // random crops of the usual photos.
  constexpr std::size_t kMostConstantBytes = 96 * kMiB;
  free(batch_memory_);
  if (with_constants || constant_bytes_ > largest_constant_ + kMostConstantBytes) {
    free(constant_memory_);
    constants_.clear();
    kept_jobs_.clear();
    first_slab_ = {};
    constant_bytes_ = largest_constant_ = 0;
  }
  batch_memory_.rest = first_slab_;
  ++batch_number_;
}

void Stream::end_batch(bool succeeded) noexcept {
  free_device_memory(!succeeded);
  check_later(cudaStreamSynchronize(get()));
  staged_.clear();
  in_flight_.clear();
  owned_ready_.reset();
}

void Stream::end_batch_unwaited() {
  free_device_memory(false);
  while (!in_flight_.empty() && in_flight_.front().end.is_reached()) in_flight_.pop_front();
  if (staged_.empty()) return;
  in_flight_.emplace_back().staged.swap(staged_);
  in_flight_.back().end.record(get());
}

}  // namespace warpline::gpu
