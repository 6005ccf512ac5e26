// Times one step on arrays that are already on the GPU, and checks it against the CPU. Prints one JSON line.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <thread>

#include "app/step_text.h"
#include "core/error.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "kernels/common/element.h"
#include "ops/steps.h"
#include "planning/graph.h"
#include "runtime/cuda/stream.h"
#include "runtime/program_batch.h"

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

int cores() {
  return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

/// Noise of a type and shape such as "f32:1080,1920,3". Floats are in [-1, 1], and i64 is shuffled indices.
Payload noise_of(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  Layout layout;
  for (layout.type = ElementType::f64; name_of(layout.type) != parts.front();) {
    if (layout.type == ElementType::boolean)
      refuse("{}: expected a real type and a shape, as in u8:1080,1920,3", text);
    layout.type = static_cast<ElementType>(static_cast<int>(layout.type) - 1);
  }
  for (const std::string_view length : split(parts.back(), ','))
    layout.shape.push_back(std::stoll(std::string(length)));
  Payload noise{layout, heap().allocate(layout.bytes())};
  const std::int64_t count = product(layout.shape);
  if (layout.type == ElementType::i64) {
    const std::span indices(noise.data.as<std::int64_t>(), count);
    std::iota(indices.begin(), indices.end(), 0);
    std::ranges::shuffle(indices, std::mt19937(1));
    return noise;
  }
  math::visit_real_type(layout.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    parallel_for(count, cores(), [&](std::int64_t first, std::int64_t end) {
      std::mt19937 random(first);
      std::generate(noise.data.as<T>() + first, noise.data.as<T>() + end, [&] {
        const float unit = static_cast<float>(random()) * 0x1p-31F - 1;
        if constexpr (std::is_same_v<T, math::Half>) {
          return T::nearest(unit);
        } else {
          return std::is_integral_v<T> ? static_cast<T>(random()) : static_cast<T>(unit);
        }
      });
    });
  });
  return noise;
}

template <typename T>
bool are_within(const Buffer& actual, const Buffer& expected, int levels) {
  return std::ranges::equal(std::span(actual.as<T>(), actual.size() / sizeof(T)),
                            std::span(expected.as<T>(), expected.size() / sizeof(T)),
                            [&](int a, int b) { return std::abs(a - b) <= levels; });
}

/// Within a relative error of 1e-6, or for integers within `levels`.
bool agree(const Buffer& actual, const Payload& expected, int levels) {
  if (std::ranges::equal(actual.view(), expected.data.view())) return true;
  if (expected.layout.type == ElementType::u8) return are_within<std::uint8_t>(actual, expected.data, levels);
  if (expected.layout.type == ElementType::u16)
    return are_within<std::uint16_t>(actual, expected.data, levels);
  if (precision_for(expected.layout.type) != expected.layout.type) return false;
  double error = 0;
  double norm = 0;
  math::visit_precision(expected.layout.type, [&](auto type) {
    using Real = typename decltype(type)::Type;
    const Real* other = actual.as<Real>();
    for (const double value : std::span(expected.data.as<Real>(), actual.size() / sizeof(Real))) {
      const double difference = value - *other++;
      error += difference * difference;
      norm += value * value;
    }
  });
  return error <= 1e-12 * norm;
}

/// What must be read and written: of its input, a slice or a pick reads no more than it writes.
std::size_t least_traffic(const Program& program, const StepOptions& step) {
  std::size_t written = 0;
  for (const Slot slot : program.results()) written += program.layout(slot).bytes();
  const bool copies = std::holds_alternative<SliceOptions>(step) || std::holds_alternative<PickOptions>(step);
  std::size_t read = copies ? written : program.layout(Program::kInput).bytes();
  for (const Program::OperandSlot& operand : program.operands()) read += operand.source.layout.bytes();
  return read + written;
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() < 3 || arguments.size() > 4) {
    refuse(
        "usage: warpline_kernel_bench COUNT TYPE:SHAPE STEP [TYPE:SHAPE of --with]\n"
        "as in: warpline_kernel_bench 128 u8:1080,1920,3 'resize --size 640x360'");
  }
  const int count = std::stoi(arguments[0]);
  const Payload input = noise_of(arguments[1]);
  const StepOptions options =
      app::parse_step(arguments[2] + (arguments.size() > 3 ? " --with noise" : ""), {});
  Graph graph;
  StepArguments given;
  std::vector<std::string_view> operands;
  if (arguments.size() > 3) operands.emplace_back("with");
  const Step& step = *graph.add(make_step(options, UINT64_MAX), operands).step;
  if (!operands.empty()) {
    const Payload second = noise_of(arguments[3]);
    step.check_operand("with", second.layout);
    given.operands.set("with", {second.layout, [second](Allocator& /*memory*/) {
                                  return Operand::Value{second.data, {}};
                                }});
  }
  Program program(input.layout, cores());
  for (const Slot slot : graph.plan(program, {}, {&given, 1}).last.outputs) program.keep(slot);
  program.read_operands(heap());

  KernelBench bench;
  ProgramBatch batch;
  for (int i = 0; i < count; ++i) batch.add(bench.stream, program, input.data.data());
  batch.upload(bench.stream);
  // The first run is the one to check, since a step that works in place changes its input.
  batch.launch(bench.stream, 0);
  gpu::check(cudaStreamSynchronize(bench.stream.get()), "computing");
  const Payload expected = program.run(input, heap()).front();
  const Buffer actual = heap().allocate(expected.data.size());
  for (const int item : {0, count - 1}) {
    gpu::check(cudaMemcpy(actual.data(), batch.value(item, program.results().front()).data, actual.size(),
                          cudaMemcpyDeviceToHost),
               "downloading");
    if (!agree(actual, expected, step.traits().device.is_same_on_any_device ? 0 : 1))
      throw std::runtime_error("the GPU's result differs from the CPU's");
  }

  const double bytes_per_second = 2 * kCopyBytes / bench.median_seconds([&] { bench.copy(); });
  const double seconds = bench.median_seconds([&] { batch.launch(bench.stream, 0); });
  const double floor = static_cast<double>(count * least_traffic(program, options)) / bytes_per_second;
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
