#include "runtime/cuda/stream.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "runtime/cuda/cuda_buffer.h"

namespace warpline::gpu {

Stream::Stream(CudaDevice& device) : device_(device) {
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  owned_.reset(stream_);
}

Stream::~Stream() {
  end_batch(false);
}

void* Stream::allocate(std::size_t bytes) {
  // Decoding a small file takes 15 arrays, and a call to CUDA for each would take longer than all its
  // kernels.
  constexpr std::size_t kSlabBytes = 32 * kMiB;
  // Apart, each array has bounds that compute-sanitizer sees.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets it
  static const bool keeps_apart = std::getenv("WARPLINE_SEPARATE_ALLOCATIONS") != nullptr;
  if (keeps_apart || bytes > kSlabBytes / 4)
    return batch_memory_.emplace_back(device_.allocate(bytes, get()));
  const auto taken = round_up<std::size_t>(std::max<std::size_t>(bytes, 1), 256);
  if (slab_.size() < taken)
    slab_ = {static_cast<std::uint8_t*>(batch_memory_.emplace_back(device_.allocate(kSlabBytes, get()))),
             kSlabBytes};
  return std::exchange(slab_, slab_.subspan(taken)).data();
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
  void* data = device_.allocate(bytes, get());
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
  // This does not count the largest constant, which may be a run's reference.
  constexpr std::size_t kMostConstantBytes = 32 * kMiB;
  for (void* data : batch_memory_) check_later(cudaFreeAsync(data, get()));
  batch_memory_.clear();
  slab_ = {};
  if (with_constants || constant_bytes_ > largest_constant_ + kMostConstantBytes) {
    for (const auto& [key, data] : constants_) check_later(cudaFreeAsync(data, get()));
    constants_.clear();
    constant_bytes_ = largest_constant_ = 0;
  }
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
  in_flight_.emplace_back().staged.swap(staged_);
  in_flight_.back().end.record(get());
}

}  // namespace warpline::gpu
