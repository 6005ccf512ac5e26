#include <mutex>

#include "kernels/common/copy_kernel.h"
#include "runtime/cuda.h"
#include "runtime/cuda/stream.h"
#include "runtime/program_batch.h"

namespace warpline {
namespace gpu {
namespace {

/// Kernels move 16 aligned bytes at a time, so any other array goes through a copy.
bool is_usable(const void* data, const Layout& layout) {
  return layout.bytes() > 0 && reinterpret_cast<std::uintptr_t>(data) % 16 == 0 && layout.bytes() % 16 == 0;
}

class CudaCallerStream final : public CallerStream {
 public:
  CudaCallerStream(std::shared_ptr<CudaDevice> device, std::optional<void*> borrowed)
      : device_(std::move(device)) {
    stream_ = in_context_of(*device_, [&] {
      return borrowed ? std::make_unique<Stream>(*device_, static_cast<cudaStream_t>(*borrowed))
                      : std::make_unique<Stream>(*device_);
    });
    stream_->expect_repeats();
  }
  CudaCallerStream(const CudaCallerStream&) = delete;
  CudaCallerStream& operator=(const CudaCallerStream&) = delete;
  ~CudaCallerStream() override {
    const Context::Scope scope(device_->context());
    stream_.reset();
  }

  void* handle() const override { return stream_->get(); }

  std::vector<Payload> run(const Program& program, const void* input,
                           std::span<void* const> places) override {
    std::vector<Payload> results;
    as_batch([&] {
      ProgramBatch::Places placed = place_inputs(program, input);
      for (std::size_t r = 0; r < places.size(); ++r) {
        const Slot slot = program.results()[r];
        if (is_usable(places[r], program.layout(slot))) placed.emplace(slot, places[r]);
      }
      const ProgramBatch batch = launch_all(program, placed);
      for (std::size_t r = 0; r < program.results().size(); ++r) {
        const DeviceArray& value = batch.value(0, program.results()[r]);
        results.push_back(
            {value.layout, r < places.size() ? Buffer() : download({value.layout, value.data})});
        if (r < places.size() && value.data != places[r] && value.layout.bytes() > 0)
          stream_->copy_on_device(places[r], value.data, value.layout.bytes());
      }
    });
    return results;
  }

  Buffer fetch(const ArrayView& array) override {
    Buffer copy;
    as_batch([&] { copy = download(array); });
    return copy;
  }

  std::shared_ptr<const DeviceBuffer> allocate(std::size_t bytes) override {
    std::shared_ptr<const DeviceBuffer> buffer;
    as_batch([&] {
      buffer = stream_->allocate_owned(bytes);
      stream_->mark_ready();
    });
    return buffer;
  }

  void copy(std::span<const math::StridedCopy> copies) override {
    std::vector<kernels::CopyJob> jobs;
    for (const math::StridedCopy& each : copies) jobs.push_back({each});
    as_batch([&] { stream_->run(jobs); });
  }

  void upload(void* destination, ByteView source) override {
    as_batch([&] { stream_->copy_up(destination, source); });
  }

  void wait() override {
    as_batch([&] { stream_->wait(); });
  }

 private:
  template <typename Work>
  void as_batch(const Work& work) {
    in_context_of(*device_, [&] {
      try {
        work();
        stream_->end_batch_unwaited();
      } catch (...) {
        stream_->end_batch(false);
        throw;
      }
    });
  }

  Buffer download(const ArrayView& array) {
    Buffer copy = heap().allocate(array.layout.bytes());
    stream_->download(copy.data(), array.data, copy.size());
    stream_->wait();
    return copy;
  }

  ProgramBatch::Places place_inputs(const Program& program, const void* input) {
    ProgramBatch::Places places;
    const auto place = [&](Slot slot, const void* data) {
      const Layout layout = program.layout(slot);
      places[slot] = is_usable(data, layout) ? const_cast<void*>(data) : stream_->allocate(layout.bytes());
      if (places[slot] != data) stream_->copy_on_device(places[slot], data, layout.bytes());
    };
    place(Program::kInput, input);
    for (const Program::OperandSlot& operand : program.operands()) {
      if (operand.source.on_device != nullptr) place(operand.slot, operand.source.on_device);
    }
    return places;
  }

  ProgramBatch launch_all(const Program& program, const ProgramBatch::Places& places) {
    device_->check_launchable(program);
    ProgramBatch batch;
    batch.add(*stream_, program, nullptr, places);
    batch.upload(*stream_);
    for (std::size_t phase = 0; phase < batch.phase_count(); ++phase) batch.launch(*stream_, phase);
    if (const std::optional<InputError>& failure = batch.failure(0)) throw InputError(*failure);
    return batch;
  }

  std::shared_ptr<CudaDevice> device_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace
}  // namespace gpu

std::shared_ptr<Device> shared_cuda_device(int index) {
  constexpr std::size_t kStagingBytes = 256 * kMiB;
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<Device>> devices;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Device> device = devices[index].lock();
  if (!device) devices[index] = device = start_cuda_device(index, kStagingBytes);
  return device;
}

int current_cuda_device() {
  if (const CudaGpus found = cuda_gpus(); found.gpus.empty()) throw DeviceError(found.why_none);
  int index = 0;
  gpu::check(cudaGetDevice(&index), "finding the current device");
  return index;
}

std::unique_ptr<CallerStream> open_stream(const std::shared_ptr<Device>& device,
                                          std::optional<void*> borrowed) {
  return std::make_unique<gpu::CudaCallerStream>(std::static_pointer_cast<gpu::CudaDevice>(device), borrowed);
}

}  // namespace warpline
