#include <cuda.h>

#include <future>

#include "core/shared_library.h"
#include "runtime/cuda/runtime.h"
#include "tests/support/batches.h"
#include "tests/support/scratch_folder.h"
#include "warpline/warpline.h"

namespace warpline::test {
namespace {

using enum ElementType;

/// An array in device memory that ends where its allocation does, so that compute-sanitizer sees an overrun.
class OnDevice {
 public:
  OnDevice(Layout layout, std::size_t offset) : layout_(std::move(layout)), offset_(offset) {
    void* memory = nullptr;
    gpu::check(cudaMalloc(&memory, offset + layout_.bytes()), "allocating");
    memory_.reset(memory, cudaFree);
  }

  OnDevice(const Payload& values, std::size_t offset) : OnDevice(values.layout, offset) {
    gpu::check(cudaMemcpy(buffer().data, values.data.data(), buffer().bytes, cudaMemcpyHostToDevice),
               "uploading");
    gpu::check(cudaDeviceSynchronize(), "uploading");
  }

  GpuBuffer buffer() const { return {static_cast<char*>(memory_.get()) + offset_, layout_.bytes()}; }
  ArrayView view() const { return {layout_, buffer().data}; }

  Payload fetch(cudaStream_t stream) const {
    Payload values{layout_, heap().allocate(layout_.bytes())};
    gpu::check(
        cudaMemcpyAsync(values.data.data(), buffer().data, buffer().bytes, cudaMemcpyDeviceToHost, stream),
        "downloading");
    gpu::check(cudaStreamSynchronize(stream), "downloading");
    return values;
  }

 private:
  Layout layout_;
  std::size_t offset_;
  std::shared_ptr<void> memory_;
};

ArrayView view_of(const Payload& values) {
  return {values.layout, values.data.data()};
}

template <typename T>
Payload payload_of(const Layout& layout, const std::vector<T>& values) {
  return {layout, Buffer::borrow(values.data(), layout.bytes())};
}

class OwnStream {
 public:
  OwnStream() {
    gpu();
    cudaStream_t stream = nullptr;
    gpu::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
    stream_.reset(stream, cudaStreamDestroy);
  }

  cudaStream_t get() const { return stream_.get(); }

 private:
  std::shared_ptr<CUstream_st> stream_;
};

}  // namespace

TEST_CASE("suppression on the caller's stream tells its length, and throws for a bad box") {
  const OwnStream stream;
  const std::vector<float> twins = {1, 2, 5, 6, 1, 2, 5, 7};
  const std::vector<float> inverted = {1, 2, 5, 6, 9, 2, 5, 7};
  const std::vector<float> values = {3, 4};
  const OnDevice scores(payload_of({f32, {2}}, values), 0);
  const OnDevice result(Layout{f32, {2, 6}}, 0);
  GpuOperation operation(NmsOptions(), stream.get());
  const auto run = [&](const std::vector<float>& boxes) {
    return operation.run(OnDevice(payload_of({f32, {2, 4}}, boxes), 0).view(), {result.buffer()},
                         scores.view());
  };
  CHECK_THROWS_AS(run(inverted), InputError);
  CHECK(run(twins).at(0).shape == Shape{1, 6});
  const Payload rows = result.fetch(stream.get());
  CHECK(std::vector(rows.data.as<float>(), rows.data.as<float>() + 6) ==
        std::vector<float>{1, 2, 5, 7, 4, 0});
}

// A thread's current GPU is its current context, so one GPU suffices to see a change.
TEST_CASE("a batch and a fitter leave the caller's current context as it was") {
  gpu();
  const SharedLibrary driver({"libcuda.so.1"});
  const auto get_current = driver.find<decltype(&cuCtxGetCurrent)>("cuCtxGetCurrent");
  const ScratchFolder folder;
  folder.write("a.pgm", "P2 4 2 255 0 1 2 3 4 5 6 7");
  const std::vector<double> square = {0, 0, 1, 1, 9, 0, 10, 1, 9, 9, 10, 10, 0, 9, 1, 10};
  const DeviceChoice first{DeviceChoice::Kind::cuda};
  CUcontext current = nullptr;
  // A new thread has none.
  const std::size_t done =
      std::async(std::launch::async, [&] {
        BatchOptions options{
            .inputs = {folder.path("a.pgm")}, .output = folder.path("b.png"), .device = first, .threads = 1};
        BatchObserver observer;
        const std::size_t count =
            run_batch(options, {ResizeOptions{.targets = {{2, 2}}}}, observer).done +
            HomographyFitter(first, 1).fit(std::array{ArrayView{{f64, {4, 4}}, square.data()}}, {}).size();
        return get_current(&current) == CUDA_SUCCESS ? count : 0;
      }).get();
  CHECK(done == 2);
  CHECK(current == nullptr);
}

TEST_CASE(
    "each operation on the caller's device memory agrees with the host's, and leaves its inputs alone") {
  const OwnStream stream;
  const std::size_t offset = GENERATE(0, 8);
  const int width = GENERATE(37, 64);
  Random random(width);
  const auto check = [&](const StepOptions& options, const Payload& input, const std::vector<Array>& expected,
                         const std::optional<Payload>& second = {}) {
    INFO("step " << options.index() << ", offset " << offset << ", width " << width);
    GpuOperation operation(options, stream.get());
    const OnDevice first(input, offset);
    const OnDevice other(second.value_or(input), offset);
    std::vector<OnDevice> results;
    std::vector<GpuBuffer> buffers;
    for (const Layout& layout :
         operation.result_layouts(input.layout, second ? std::optional(second->layout) : std::nullopt))
      buffers.push_back(results.emplace_back(layout, offset).buffer());
    REQUIRE(results.size() == expected.size());
    for (int round = 0; round < 2; ++round)
      operation.run(first.view(), buffers, second ? std::optional(other.view()) : std::nullopt);
    for (std::size_t r = 0; r < results.size(); ++r) {
      const Payload wanted = payload_of(expected[r].layout, expected[r].data);
      const Payload actual = results[r].fetch(stream.get());
      CHECK((same_bytes(actual, wanted) || (wanted.layout.type != i64 && nearly_same(actual, wanted))));
    }
    CHECK(same_bytes(first.fetch(stream.get()), input));
    CHECK(same_bytes(other.fetch(stream.get()), second.value_or(input)));
  };

  const Payload picture = noise(random, {u8, {45, width, 3}, true});
  const Payload floats = noise(random, {f32, {5, width, 4}});
  const Payload row = noise(random, {f32, {width, 4}});
  const Payload pairs = noise(random, {f32, {width, 2}});
  const std::vector<std::int32_t> numbers = {3, -1, 0};
  const Payload indices = payload_of({i32, {3}}, numbers);
  const ResizeOptions sizes{.targets = {{16, 16}, {width, 45}, {99, 70}}};
  const PolarOptions gradient{.mode = PolarMode::gradient};
  const UnwrapOptions disc{.width = 20, .height = 32};
  const PerspectiveOptions shear{.matrix = Homography{1, 0.1, 2, 0, 1, -3, 0, 0, 1}};
  const BoxesOptions frame{.net_width = 300, .net_height = 300, .image_width = 90000, .image_height = 70000};
  check(sizes, picture, resize(view_of(picture), sizes));
  check(DctOptions{}, picture, {dct(view_of(picture), {})});
  check(DctOptions{.inverse = true}, floats, {dct(view_of(floats), {.inverse = true})});
  check(PolarOptions{}, pairs, polar(view_of(pairs), {}));
  check(gradient, picture, polar(view_of(picture), gradient));
  check(disc, picture, {unwrap(view_of(picture), disc)});
  check(shear, picture, {warp_perspective(view_of(picture), shear)});
  check(SliceOptions{1, 3, 9}, floats, {slice(view_of(floats), {1, 3, 9})});
  check(TransposeOptions{{2, 0, 1}}, picture, {transpose(view_of(picture), {{2, 0, 1}})});
  check(ArgmaxOptions{1, true}, floats, argmax(view_of(floats), {1, true}));
  check(MultiplyOptions{}, floats, {multiply(view_of(floats), view_of(row))}, row);
  check(PickOptions{}, floats, {pick(view_of(floats), view_of(indices))}, indices);
  check(frame, floats, {boxes(view_of(floats), view_of(row), frame)}, row);
}

TEST_CASE("matches and pictures in the caller's device memory are fitted") {
  const OwnStream stream;
  const std::vector<double> matches = {0, 0, 7, 0, 90, 0, 97, 0, 90, 90, 97, 90, 0, 90, 7, 90};
  const OnDevice table(payload_of({f64, {4, 4}}, matches), 0);
  GpuOperation fitting(FitOptions{}, stream.get());
  CHECK(std::abs(fitting.fit(table.view()).at(0).matrix.value()[2] - 7) < 1e-6);
  CHECK_THROWS_AS(fitting.run(table.view(), {}), UsageError);

  Random random(3);
  const Payload coarse = noise(random, {u8, {30, 30}, true});
  const Array texture = resize(view_of(coarse), {.targets = {{200, 200}}}).front();
  const Array cropped = slice(texture.view(), {1, 9, 180});
  const OnDevice picture(payload_of(cropped.layout, cropped.data), 0);
  const OnDevice reference(payload_of(texture.layout, texture.data), 0);
  const HomographyFit fit =
      GpuOperation(AlignOptions{}, stream.get()).fit(picture.view(), reference.view()).at(0);
  CHECK(std::abs(fit.matrix.value()[2] - 9) < 0.1);
}

TEST_CASE("a buffer that is too small for its result is refused") {
  const OwnStream stream;
  const OnDevice input(Layout{f32, {8, 8}}, 0);
  const OnDevice result(Layout{f32, {8, 7}}, 0);
  CHECK_THROWS_AS(GpuOperation(DctOptions{}, stream.get()).run(input.view(), {result.buffer()}), UsageError);
}

}  // namespace warpline::test
