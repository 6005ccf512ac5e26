// Times kernels on pictures that are already on the GPU, and checks them against the CPU. Prints one JSON
// line.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <random>

#include "core/error.h"
#include "gpu/program_batch.h"
#include "ops/dct/dct_step.h"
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

Program program_for(const std::vector<std::string>& arguments) {
  const auto argument = [&](std::size_t index, const char* otherwise) {
    return index < arguments.size() ? arguments[index] : otherwise;
  };
  const bool resizes = argument(0, "") == "resize";
  if (arguments.size() < (resizes ? 4U : 3U) ||
      !(resizes || arguments[0] == "dct" || arguments[0] == "idct")) {
    refuse(
        "usage: warpline_kernel_bench resize COUNT SIZE TARGET [CHANNELS [u8|u16]]\n"
        "       warpline_kernel_bench dct|idct COUNT SIZE [CHANNELS [BLOCK]]");
  }
  const ResizeTarget size = ResizeTarget::parse_size(arguments[2]);
  const ElementType type = !resizes                     ? ElementType::f32
                           : argument(5, "u8") == "u16" ? ElementType::u16
                                                        : ElementType::u8;
  const Layout layout{type,
                      {size.height, size.width, std::stoi(resizes ? argument(4, "3") : argument(3, "1"))}};
  Program program(layout);
  if (resizes) {
    program.keep(
        ResizeStep({.targets = {ResizeTarget::parse_size(arguments[3])}, .fit = Fit::fill}, UINT64_MAX)
            .plan(program, {})
            .front());
  } else {
    program.keep(DctStep({.inverse = arguments[0] == "idct", .block = std::stoi(argument(4, "0"))})
                     .plan(program, {})
                     .front());
  }
  return program;
}

std::span<float> floats_in(const Buffer& buffer) {
  return {buffer.as<float>(), buffer.size() / sizeof(float)};
}

/// Integers must be equal, and floats within a relative error of 1e-6.
bool agree(const Buffer& actual, const Payload& expected) {
  if (expected.layout.type != ElementType::f32)
    return std::ranges::equal(actual.view(), expected.data.view());
  double error = 0;
  double norm = 0;
  const float* other = actual.as<float>();
  for (const double value : floats_in(expected.data)) {
    const double difference = value - *other++;
    error += difference * difference;
    norm += value * value;
  }
  return error <= 1e-12 * norm;
}

void run(const std::vector<std::string>& arguments) {
  const Program program = program_for(arguments);
  const Layout layout = program.layout(Program::kInput);
  const Slot result = program.results().front();
  const int count = std::stoi(arguments[1]);
  const Buffer noise = heap().allocate(layout.bytes());
  std::mt19937 random(1);
  if (layout.type == ElementType::f32) {
    std::ranges::generate(floats_in(noise), [&] { return static_cast<float>(random() % 2001) / 1000 - 1; });
  } else {
    std::generate_n(noise.data(), noise.size(), random);
  }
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

  const Payload expected = program.run({layout, noise}, heap()).front();
  const Buffer actual = heap().allocate(expected.data.size());
  for (int i = 0; i < count; ++i) {
    gpu::check(cudaMemcpy(actual.data(), batch.value(i, result).data, actual.size(), cudaMemcpyDeviceToHost),
               "downloading");
    if (!agree(actual, expected)) throw std::runtime_error("the GPU's result differs from the CPU's");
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
