#include "runtime/cuda/cuda_device.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "kernels/common/probe_kernel.h"
#include "runtime/cuda.h"
#include "runtime/cuda/cuda_lane.h"

namespace warpline {
namespace gpu {
namespace {

/// Pinning is worth its time only for memory that is used again, which a huge image's is not.
constexpr std::size_t kLargestPinnedChunk = 256 * kMiB;
constexpr std::size_t kSmallPage = 4096;

Arena::Options staging_options(const Context& context, std::size_t keep_bytes) {
  // Memory that cannot be pinned is still copied, only more slowly.
  const auto pin = [context](Arena::Chunk chunk) {
    if (chunk.size() > kLargestPinnedChunk) return;
    // The driver would fault the pages in under its lock, while every other call to it waits.
    for (std::size_t at = 0; at < chunk.size(); at += kSmallPage) chunk[at] = 0;
    const Context::Scope scope(context);
    check_later(cudaHostRegister(chunk.data(), chunk.size(), cudaHostRegisterDefault));
  };
  const auto unpin = [context](Arena::Chunk chunk) {
    if (chunk.size() > kLargestPinnedChunk) return;
    const Context::Scope scope(context);
    check_later(cudaHostUnregister(chunk.data()));
  };
  return {.keep_bytes = keep_bytes, .on_map = pin, .on_unmap = unpin};
}

/// Returns the number of GPUs. If that is 0, `why_none` explains it.
int count_gpus(std::string& why_none) {
  int count = 0;
  int driver = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  check_later(status);
  if (status == cudaSuccess && count > 0) return count;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    why_none = "no NVIDIA driver is installed";
  } else if (status == cudaErrorInsufficientDriver) {
    why_none = fmt::format("the NVIDIA driver is too old for CUDA {}", cuda_release());
  } else {
    why_none = status == cudaSuccess ? "there is no GPU" : cudaGetErrorString(status);
  }
  return 0;
}

int attribute_of(int index, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, index), "reading the device's limits");
  return value;
}

/// Returns `index` if that GPU is there and has what the kernels need.
int checked_index(int index) {
  std::string why_none;
  const int count = count_gpus(why_none);
  if (count == 0) throw DeviceError(why_none);
  if (index < 0 || index >= count) throw DeviceError(fmt::format("the last GPU here is cuda:{}", count - 1));
  if (10 * attribute_of(index, cudaDevAttrComputeCapabilityMajor) +
          attribute_of(index, cudaDevAttrComputeCapabilityMinor) <
      75) {
    throw DeviceError("its compute capability is below 7.5");
  }
  if (attribute_of(index, cudaDevAttrMemoryPoolsSupported) == 0)
    throw DeviceError("its driver has no memory pools");
  return index;
}

}  // namespace

CudaDevice::CudaDevice(int index, std::size_t staging_bytes)
    : index_(checked_index(index)), context_(index), staging_(staging_options(context_, staging_bytes)) {
  const Context::Scope scope(context_);
  check(kernels::load_probe(), "loading the kernels of this build");
  multiprocessors_ = attribute_of(index, cudaDevAttrMultiProcessorCount);
  shared_bytes_per_block_ = attribute_of(index, cudaDevAttrMaxSharedMemoryPerBlock);
  most_shared_bytes_per_block_ = attribute_of(index, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  // This lets a large GPU be tested as a Turing, which allows the least.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets it
  if (std::getenv("WARPLINE_SMALL_SHARED_MEMORY") != nullptr) most_shared_bytes_per_block_ = 64 * 1024;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, index};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  pool_.reset(pool);
  std::uint64_t keep_all = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all),
        "setting up the memory pool");
  // Else the pool saves memory by making one stream wait for another, which undoes their overlap.
  int never = 0;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &never),
        "setting up the memory pool");

  freeing_stream_ = new_stream();
  origin_ = std::make_unique<Event>();
  // On the default stream this would wait for the work of the library's caller.
  origin_->record(freeing_stream());
  origin_->wait();
  origin_time_ = std::chrono::steady_clock::now();
}

CudaDevice::~CudaDevice() {
  const Context::Scope scope(context_);
  for (const HeldMemory& memory : held_) {
    check_later(cudaStreamWaitEvent(freeing_stream_.get(), memory.used.get(), 0));
    check_later(cudaFreeAsync(memory.data, freeing_stream_.get()));
  }
  held_.clear();
  origin_.reset();
  freeing_stream_.reset();
  pool_.reset();
}

CudaDevice::BatchStamp CudaDevice::stamp_batch(const Event& start, const Timeline& timeline) {
  return {batches_++, timeline.seconds_at(origin_time_) + start.seconds_since(*origin_)};
}

std::string CudaDevice::name() const {
  return fmt::format("cuda:{}", index_);
}

void CudaDevice::check_launchable(const Program& program) const {
  for (const Program::Node& node : program.nodes()) node.action->check_launchable(*this);
}

void* CudaDevice::allocate(std::size_t bytes, cudaStream_t stream) {
  void* data = nullptr;
  check(cudaMallocFromPoolAsync(&data, round_up<std::size_t>(std::max<std::size_t>(bytes, 1), 16),
                                pool_.get(), stream),
        "allocating");
  return data;
}

void CudaDevice::free_after(Event used, void* data) {
  const std::lock_guard lock(freeing_mutex_);
  held_.push_back({std::move(used), data});
}

void CudaDevice::free_unused() noexcept {
  const std::lock_guard lock(freeing_mutex_);
  for (; !held_.empty(); held_.pop_front()) {
    if (const cudaError_t status = cudaEventQuery(held_.front().used.get()); status != cudaSuccess)
      return check_later(status);
    check_later(cudaFreeAsync(held_.front().data, freeing_stream_.get()));
  }
}

std::unique_ptr<Lane> CudaDevice::open_lane(int number, Timeline& timeline) {
  check(cudaSetDevice(index_), "starting the device");
  return std::make_unique<CudaLane>(*this, number, timeline);
}

std::uint64_t CudaDevice::peak_bytes() const {
  const Context::Scope scope(context_);
  std::uint64_t bytes = 0;
  check_later(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemHigh, &bytes));
  return bytes;
}

std::uint64_t CudaDevice::usable_bytes() const {
  const Context::Scope scope(context_);
  std::size_t free = 0;
  std::size_t total = 0;
  std::uint64_t pooled = 0;
  check_later(cudaMemGetInfo(&free, &total));
  check_later(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &pooled));
  return free + pooled;
}

}  // namespace gpu

std::string cuda_release() {
  return fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

CudaGpus cuda_gpus() {
  CudaGpus found;
  const int count = gpu::count_gpus(found.why_none);
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    gpu::check(cudaGetDeviceProperties(&properties, index), "describing a device");
    found.gpus.push_back(
        {index, properties.name, properties.major, properties.minor, properties.totalGlobalMem});
  }
  return found;
}

std::shared_ptr<Device> start_cuda_device(int index, std::size_t staging_bytes) {
  try {
    return std::make_shared<gpu::CudaDevice>(index, staging_bytes);
  } catch (const std::runtime_error& error) {
    throw DeviceError(fmt::format("cuda:{} is not available: {}", index, error.what()));
  }
}

}  // namespace warpline
