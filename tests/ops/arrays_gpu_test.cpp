#include <cstring>
#include <numeric>

#include "tests/support/batches.h"
#include "tests/support/tasks.h"

#ifdef WARPLINE_HAS_CUDA
#include "runtime/cuda/runtime.h"
#endif

namespace warpline::test {
namespace {

using enum ElementType;

Shape any_shape(Random& random, int rank) {
  Shape shape(rank, 1);
  for (int tries = 0; tries < 2 * rank; ++tries) {
    std::int64_t& length = shape[random() % rank];
    const std::int64_t before =
        std::exchange(length, one_of(random, {2, 3, 4, 7, 16, 33, 64, 200, 1100, 30001}));
    if (product(shape) > 200'000) length = before;
  }
  return shape;
}

ElementType any_type(Random& random, ElementType last = c128) {
  return static_cast<ElementType>(between(random, 1, static_cast<int>(last)));
}

Payload indices_below(Random& random, std::int64_t length, int count) {
  Payload indices{{i64, {count}}, heap().allocate(count * sizeof(std::int64_t))};
  std::generate_n(indices.data.as<std::int64_t>(), count,
                  [&] { return static_cast<std::int64_t>(random() % (2 * length)) - length; });
  return indices;
}

Shape any_picture(Random& random) {
  return {one_of(random, {1, 1, 2}), one_of(random, {1, 2, 31, 32, 33, 70}),
          one_of(random, {1, 2, 37, 128, 129, 260}), between(random, 1, 4)};
}

}  // namespace

TEST_CASE("mixed batches of slices, picks, transposes and argmax equal the host's") {
  Batches batches;
  Random random(11);
  for (int round = 0; round < 8; ++round) {
    std::vector<Task> tasks;
    for (int item = 0; item < 25; ++item) {
      const int rank = between(random, 1, 8);
      const int axis = between(random, 0, rank - 1);
      const Payload input = noise(random, {any_type(random), any_shape(random, rank)});
      const auto length = static_cast<int>(input.layout.shape[axis]);
      const int start = between(random, 0, length - 1);
      std::vector<int> axes(rank);
      std::iota(axes.begin(), axes.end(), 0);
      std::ranges::shuffle(axes, random);
      tasks.push_back(task_of(input, {SliceOptions{axis, start, between(random, 0, length - start)}}));
      tasks.push_back(task_of(input, {PickOptions{"indices", axis}},
                              indices_below(random, length, between(random, 0, 5)), item % 2 == 0));
      tasks.push_back(task_of(input, {TransposeOptions{axes}}));
      tasks.push_back(task_of(input, {ArgmaxOptions{axis, item % 2 == 0}}));
    }
    batches.check_against_host(std::move(tasks));
  }
}

TEST_CASE("blocks that take several tiles of a transpose equal the host's") {
  Random random(12);
  Batches().check_against_host(
      {task_of(noise(random, {u8, {4099, 4501}}), {TransposeOptions{{1, 0}}}),
       task_of(noise(random, {f32, {3, 300, 400, 3}}), {TransposeOptions{{0, 3, 1, 2}}})});
}

TEST_CASE("mixed batches of products and boxes agree with the host's") {
  Random random(13);
  std::vector<Task> tasks;
  for (int item = 0; item < 150; ++item) {
    const Shape shape = any_shape(random, between(random, 1, 8));
    const auto factor = [&] {
      Layout layout{one_of(random, {u8, i16, u32, i64, f32, f32, f64, c64, c128}), shape};
      for (std::int64_t& length : layout.shape) length = random() % 4 == 0 ? 1 : length;
      return noise(random, layout);
    };
    const Payload left = factor();
    tasks.push_back(task_of(left, {MultiplyOptions{"factors"}}, factor(), item % 2 == 0));
  }
  for (const int anchors : {1, 333, 5000}) {
    tasks.push_back(task_of(noise(random, {one_of(random, {i8, f32, f64}), {3, anchors, 4}}),
                            {BoxesOptions{"anchors", 300, 300, 90000, 70000, {5, -3}}},
                            noise(random, {f32, {anchors, 4}})));
  }
  Batches().check_against_host(std::move(tasks), nearly_same);
}

TEST_CASE("mixed batches of fields, gradients, spectra and discs agree with the host's") {
  Random random(14);
  std::vector<Task> tasks;
  for (int item = 0; item < 40; ++item) {
    const Payload picture =
        noise(random, {one_of(random, {u8, u8, u16, f32, f64}), any_picture(random), true});
    const Payload pairs = noise(random, {one_of(random, {f32, f64}), {between(random, 0, 5000), 2}});
    PolarOptions options{.angles = {random() % 2 == 0, random() % 2 == 0}, .planar = random() % 2 == 0};
    options.mode = PolarMode::gradient;
    tasks.push_back(task_of(picture, {options}));
    options.mode = PolarMode::values;
    options.inverse = random() % 2 == 0;
    tasks.push_back(task_of(pairs, {options}));
    options.with = "second";
    tasks.push_back(task_of(pairs, {options}, noise(random, pairs.layout)));
    tasks.push_back(task_of(
        picture, {UnwrapOptions{.inverse = random() % 2 == 0,
                                .center = Point{20.37, 9.11},
                                .radius = 33.3,
                                .width = between(random, 5, 70),
                                .height = between(random, 5, 70),
                                .log = random() % 2 == 0,
                                .warp = {one_of(random, {Filter::nearest, Filter::bilinear, Filter::bicubic}),
                                         true, static_cast<Border>(random() % 3)}}}));
    // Angles near 0 may fall on either side, so spectra are compared as x and y, and as pictures again.
    if (item % 4 != 0) continue;
    const PolarOptions spectrum{.mode = PolarMode::spectrum};
    tasks.push_back(task_of(picture, {spectrum, PolarOptions{.inverse = true}}));
    tasks.push_back(task_of(picture, {spectrum, PolarOptions{.mode = PolarMode::spectrum, .inverse = true}}));
  }
  Batches().check_against_host(std::move(tasks), nearly_same);
}

TEST_CASE("an operand that the device keeps serves later batches, and is not written over") {
  Batches batches;
  Random random(15);
  const Task task =
      task_of(noise(random, {f32, {999}}), {MultiplyOptions{"factors"}}, noise(random, {f32, {999}}), true);
  for (int round = 0; round < 2; ++round) batches.check_against_host({task, task});
}

TEST_CASE("arrays of more than 2^32 elements are indexed whole", "[large]") {
  constexpr std::int64_t kRows = 65537;
  constexpr std::int64_t kColumns = 65552;
  const Layout layout{u8, {kRows, kColumns}};
  const Payload input{layout, heap().allocate(layout.bytes())};
  Random random(16);
  const Payload row = noise(random, {u8, {kColumns + kRows}});
  std::replace(row.data.data(), row.data.data() + row.data.size(), 255, 254);
  for (std::int64_t y = 0; y < kRows; ++y)
    std::memcpy(input.data.data() + y * kColumns, row.data.data() + y, kColumns);
  input.data.data()[kRows * kColumns - 5] = 255;
  const SliceOptions last_rows{0, -9, 9};
  Batches batches;
  const auto check = [&](const Payload& array, const std::vector<StepOptions>& steps,
                         const Payload& second = {}) {
    batches.check_against_host({task_of(array, steps, second)});
  };
  check({{u8, {kRows * kColumns}}, input.data}, {ArgmaxOptions{}});
  check({{u8, {kRows * kColumns / 16, 16}}, input.data}, {ArgmaxOptions{1}, last_rows});
  check(input, {ArgmaxOptions{0}});
  check(input, {SliceOptions{1, 1, kColumns - 1}, last_rows});
  check(input, {PickOptions{"indices"}}, indices_below(random, 9, 20));
  check(input, {TransposeOptions{{1, 0}}, last_rows});
  check(input, {MultiplyOptions{"factors"}, last_rows}, noise(random, {f32, {kRows, 1}}));
}

#ifdef WARPLINE_HAS_CUDA
TEST_CASE("a field with pitched rows is converted in place in the caller's device memory") {
  gpu();
  // An odd pitch, or an odd start, rules out moving a pair at once.
  const int pitch = GENERATE(4300, 4301);
  const int start = GENERATE(0, 1);
  Random random(17);
  const Payload expected = noise(random, {f32, {4, pitch}});
  const Payload actual{expected.layout, heap().allocate(expected.data.size())};
  const auto over = [&](void* memory) {
    float* pairs = static_cast<float*>(memory) + start;
    return FieldConversion{f32, 2100, 3, {pairs, pairs + 1, 2, pitch}, {pairs, pairs + 1, 2, pitch}};
  };
  void* memory = nullptr;
  gpu::check(cudaMalloc(&memory, actual.data.size()), "allocating");
  gpu::check(cudaMemcpy(memory, expected.data.data(), actual.data.size(), cudaMemcpyHostToDevice),
             "uploading");
  convert_field_on_gpu(over(memory), nullptr);
  gpu::check(cudaMemcpy(actual.data.data(), memory, actual.data.size(), cudaMemcpyDeviceToHost),
             "downloading");
  gpu::check(cudaFree(memory), "freeing");
  convert_field(over(expected.data.data()));
  CHECK(nearly_same(actual, expected));
}
#endif

}  // namespace warpline::test
