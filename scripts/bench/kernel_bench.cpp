// Times the resize kernels on pictures that are already on the GPU, and checks them against the CPU.
// Usage: warpline_kernel_bench COUNT SOURCE_SIZE TARGET_SIZE [CHANNELS [u8|u16]]. Prints one JSON line.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <random>

#include "core/error.h"
#include "gpu/program_batch.h"
#include "ops/resize/resize_step.h"

namespace warpline {
namespace {

constexpr std::size_t kCopyBytes = 1024 * kMiB;

class KernelBench {
 public:
  /// The median time of `work`. A large copy runs first: it empties the cache, and hides the host's part.
  double median_seconds(const std::function<void()>& work) {
    std::vector<double> seconds(15);
    for (double& time : seconds) {
      copy();
      start_.record(stream.get());
      work();
      end_.record(stream.get());
      end_.wait();
      time = end_.seconds_since(start_);
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
  }

  void copy() {
    gpu::check(cudaMemcpyAsync(copy_to_, copy_from_, kCopyBytes, cudaMemcpyDeviceToDevice, stream.get()),
               "copying");
  }

  gpu::CudaDevice device{0, SIZE_MAX};
  gpu::Stream stream{device};

 private:
  void* copy_from_ = stream.allocate(kCopyBytes);
  void* copy_to_ = stream.allocate(kCopyBytes);
  gpu::Event start_;
  gpu::Event end_;
};

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() < 3)
    refuse("usage: warpline_kernel_bench COUNT SOURCE_SIZE TARGET_SIZE [CHANNELS [u8|u16]]");
  const int count = std::stoi(arguments[0]);
  const ResizeTarget source = ResizeTarget::parse_size(arguments[1]);
  const ElementType type = arguments.size() > 4 && arguments[4] == "u16" ? ElementType::u16 : ElementType::u8;
  const Layout layout{type,
                      {source.height, source.width, arguments.size() > 3 ? std::stoi(arguments[3]) : 3}};
  const ResizeStep step({.targets = {ResizeTarget::parse_size(arguments[2])}, .fit = Fit::fill}, UINT64_MAX);
  Program program(layout);
  const Slot result = step.plan(program, {}).front();
  program.keep(result);

  Bytes noise(layout.bytes());
  std::ranges::generate(noise, std::mt19937(1));
  KernelBench bench;
  cudaStream_t stream = bench.stream.get();
  gpu::ProgramBatch batch;
  for (int i = 0; i < count; ++i) {
    gpu::check(cudaMemcpyAsync(batch.add(bench.stream, program), noise.data(), noise.size(),
                               cudaMemcpyHostToDevice, stream),
               "uploading");
  }
  const double bytes_per_second = 2 * kCopyBytes / bench.median_seconds([&] { bench.copy(); });
  const double seconds = bench.median_seconds([&] { batch.launch(bench.stream); });

  const Payload expected = program.run({layout, Buffer(noise)}, heap()).front();
  Bytes actual(expected.data.size());
  for (int i = 0; i < count; ++i) {
    gpu::check(cudaMemcpy(actual.data(), batch.value(i, result).data, actual.size(), cudaMemcpyDeviceToHost),
               "downloading");
    if (!std::ranges::equal(actual, expected.data.view()))
      throw std::runtime_error("the GPU's result differs from the CPU's");
  }
  const double floor = static_cast<double>(count * (noise.size() + actual.size())) / bytes_per_second;
  fmt::print("{{\"seconds\": {:.6f}, \"floor_seconds\": {:.6f}, \"times_floor\": {:.2f}}}\n", seconds, floor,
             seconds / floor);
}

}  // namespace
}  // namespace warpline

int main(int argc, char** argv) try {
  warpline::run({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
