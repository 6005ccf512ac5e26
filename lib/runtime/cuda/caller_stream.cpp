#include <mutex>

#include "runtime/cuda.h"
#include "runtime/cuda/stream.h"
#include "runtime/program_batch.h"

namespace warpline {
namespace gpu {
namespace {

/// Gives the thread's current GPU. All that borrow a stream of it share its pools, which go with the last.
std::shared_ptr<CudaDevice> current_device() {
  constexpr std::size_t kStagingBytes = 64 * kMiB;
  if (const CudaGpus found = cuda_gpus(); found.gpus.empty()) throw DeviceError(found.why_none);
  int index = 0;
  check(cudaGetDevice(&index), "finding the current device");
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<CudaDevice>> devices;
  const std::lock_guard lock(mutex);
  std::shared_ptr<CudaDevice> device = devices[index].lock();
  if (!device) devices[index] = device = std::make_shared<CudaDevice>(index, kStagingBytes);
  return device;
}

/// Kernels move 16 aligned bytes at a time, so any other array goes through a copy.
bool is_usable(const void* data, const Layout& layout) {
  return layout.bytes() > 0 && reinterpret_cast<std::uintptr_t>(data) % 16 == 0 && layout.bytes() % 16 == 0;
}

class BorrowedStream final : public CallerStream {
 public:
  explicit BorrowedStream(cudaStream_t stream) : device_(current_device()), stream_(*device_, stream) {}

  std::vector<Layout> queue(const Program& program, const void* input,
                            std::span<void* const> results) override {
    std::vector<Layout> layouts;
    as_batch([&] {
      ProgramBatch::Places places = place_inputs(program, input);
      for (std::size_t r = 0; r < results.size(); ++r) {
        const Slot slot = program.results()[r];
        if (is_usable(results[r], program.layout(slot))) places.emplace(slot, results[r]);
      }
      const ProgramBatch batch = launch_all(program, places);
      for (std::size_t r = 0; r < results.size(); ++r) {
        const DeviceArray& value = batch.value(0, program.results()[r]);
        if (value.data != results[r]) stream_.copy_on_device(results[r], value.data, value.layout.bytes());
        layouts.push_back(value.layout);
      }
    });
    return layouts;
  }

  std::vector<Payload> run(const Program& program, const void* input) override {
    std::vector<Payload> results;
    as_batch([&] {
      const ProgramBatch batch = launch_all(program, place_inputs(program, input));
      for (const Slot slot : program.results()) {
        const DeviceArray& value = batch.value(0, slot);
        results.push_back({value.layout, fetch({value.layout, value.data})});
      }
    });
    return results;
  }

  Buffer fetch(const ArrayView& array) override {
    Buffer copy = heap().allocate(array.layout.bytes());
    stream_.download(copy.data(), array.data, copy.size());
    stream_.wait();
    return copy;
  }

 private:
  template <typename Work>
  void as_batch(const Work& work) {
    try {
      work();
      stream_.end_batch_unwaited();
    } catch (const DeviceOutOfMemory& error) {
      stream_.end_batch(false);
      throw DeviceError(error.what());
    } catch (...) {
      stream_.end_batch(false);
      throw;
    }
  }

  ProgramBatch::Places place_inputs(const Program& program, const void* input) {
    ProgramBatch::Places places;
    const auto place = [&](Slot slot, const void* data) {
      const Layout layout = program.layout(slot);
      places[slot] = is_usable(data, layout) ? const_cast<void*>(data) : stream_.allocate(layout.bytes());
      if (places[slot] != data) stream_.copy_on_device(places[slot], data, layout.bytes());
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
    batch.add(stream_, program, nullptr, places);
    batch.upload(stream_);
    for (std::size_t phase = 0; phase < batch.phase_count(); ++phase) batch.launch(stream_, phase);
    if (const std::optional<InputError>& failure = batch.failure(0)) throw InputError(*failure);
    return batch;
  }

  std::shared_ptr<CudaDevice> device_;
  Stream stream_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<CallerStream> borrow_stream(void* stream) try {
  return std::make_unique<gpu::BorrowedStream>(static_cast<cudaStream_t>(stream));
} catch (const DeviceOutOfMemory& error) {
  throw DeviceError(error.what());
}

}  // namespace warpline
