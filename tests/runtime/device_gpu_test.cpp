#include <cstring>

#include "kernels/convert/recolor.h"
#include "ops/convert/convert.h"
#include "ops/convert/picture_steps.h"
#include "ops/dct/dct_step.h"
#include "ops/gather/gather.h"
#include "ops/resize/resize_step.h"
#include "tests/support/batches.h"

namespace warpline::test {
namespace {

Task resize_task(const Payload& input, const ResizeOptions& options, int orientation = 1) {
  Task task;
  task.input = input;
  task.program = Program(input.layout);
  const Slot upright = plan_orient(task.program, Program::kInput, orientation);
  for (const Slot slot : ResizeStep(options, UINT64_MAX).plan(task.program, {upright}).outputs)
    task.program.keep(slot);
  return task;
}

/// Of noise, in either basis, and with an inverse's results as floats or as bytes.
Task dct_task(Random& random, const Layout& layout, DctOptions options) {
  options.bases = {one_of(random, {Basis::cos, Basis::sin})};
  Task task;
  task.input = noise(random, layout);
  task.program = Program(layout);
  task.program.keep(
      DctStep(options).plan(task.program, {.is_stored_as_bytes = random() % 2 == 0}).outputs.front());
  return task;
}

Layout any_layout(Random& random, ElementType type, int longest) {
  // Half of the widths give rows that start at multiples of 8 bytes.
  const int width = random() % 2 == 0 ? between(random, 1, longest) : 8 * between(random, 1, longest / 8);
  return {type,
          {between(random, 0, 9) == 0 ? 3 : 1, between(random, 1, longest), width, between(random, 1, 4)},
          random() % 2 == 0};
}

}  // namespace

TEST_CASE("mixed batches of resizes equal the host's, bit for bit") {
  Batches batches;
  Random random(5);
  for (int round = 0; round < 20; ++round) {
    std::vector<Task> tasks;
    for (int item = between(random, 1, 60); item > 0; --item) {
      using enum ElementType;
      const Layout layout = any_layout(random, one_of(random, {u8, u8, u8, u8, u16, f32, f64, i16}), 320);
      const ResizeOptions options{.targets = {{between(random, 1, 200), between(random, 1, 200)},
                                              {between(random, 1, 30), between(random, 1, 30)}},
                                  .fit = static_cast<Fit>(between(random, 0, 4)),
                                  .filter = any_filter(random),
                                  .enlarge = layout.shape[1] > 8 && layout.shape[2] > 8,
                                  .antialias = random() % 5 != 0,
                                  .linear = random() % 5 == 0,
                                  .background = {10, 200, 90, 128}};
      tasks.push_back(
          resize_task(noise(random, layout), options, random() % 3 == 0 ? between(random, 1, 8) : 1));
    }
    batches.check_against_host(std::move(tasks));
  }
}

TEST_CASE("extreme shapes and scales equal the host's") {
  Random random(6);
  std::vector<Task> tasks;
  const std::vector<std::pair<Size, Size>> cases = {
      {{941, 941}, {10, 10}}, {{2000, 4}, {100, 1}},    {{1, 1}, {70, 50}},        {{33000, 2}, {777, 3}},
      {{2, 33000}, {3, 777}}, {{399, 399}, {100, 100}}, {{401, 401}, {100, 100}},  {{64, 3000}, {9, 100}},
      {{64, 3000}, {9, 50}},  {{64, 3000}, {9, 9}},     {{1920, 1080}, {640, 360}}};
  for (const auto& [from, to] : cases) {
    for (int channels = 1; channels <= 4; ++channels) {
      const ElementType wider =
          one_of(random, {ElementType::u16, ElementType::u16, ElementType::f32, ElementType::f64});
      for (const ElementType type :
           {ElementType::u8, from.height > 1000 && from.width > 1000 ? ElementType::u16 : wider}) {
        tasks.push_back(resize_task(noise(random, {type, {from.height, from.width, channels}}),
                                    {.targets = {{to.width, to.height}}, .fit = Fit::fill}));
      }
    }
  }
  tasks.push_back(resize_task(noise(random, {ElementType::u8, {0, 8, 8, 3}}), {.targets = {{4, 4}}}));
  Batches().check_against_host(std::move(tasks));
}

TEST_CASE("conversions of depth and channels equal the host's") {
  Random random(7);
  std::vector<Task> tasks(200);
  for (Task& task : tasks) {
    task.input = noise(
        random,
        any_layout(random, static_cast<ElementType>(between(random, 0, static_cast<int>(ElementType::f64))),
                   70));
    task.program = Program(task.input.layout);
    const Slot converted = plan_channels(task.program, Program::kInput, between(random, 1, 4), {10, 200, 90});
    const ElementType depth = one_of(random, {ElementType::u8, ElementType::u16});
    const Layout layout = task.program.layout(converted);
    Annotations annotations{.white =
                                is_float(layout.type) && random() % 2 == 0 ? White::linear : White::unknown};
    if (random() % 3 == 0) annotations.range = {-3, 900};
    task.program.keep(plan_depth(task.program, converted, depth, quantising_for(layout, annotations, depth)));
  }
  Batches().check_against_host(std::move(tasks));
}

TEST_CASE("resizes around nodata equal the host's") {
  using enum ElementType;
  Random random(9);
  std::vector<Task> tasks(100);
  for (Task& task : tasks) {
    task.input = noise(random, any_layout(random, one_of(random, {u8, u16, i16, f32, f64}), 70));
    std::fill_n(task.input.data.data(), task.input.data.size() / 3, 0);
    task.program = Program(task.input.layout);
    const ResizeStep step(
        {.targets = {{between(random, 1, 90), between(random, 1, 90)}}, .fit = Fit::contain}, UINT64_MAX);
    task.program.keep(step.plan(task.program, {.annotations = {.nodata = 0}}).outputs.front());
  }
  Batches().check_against_host(std::move(tasks));
}

TEST_CASE("normalised pictures, with their channels first too, equal the host's") {
  using enum ElementType;
  Random random(8);
  std::vector<Task> tasks(200);
  for (Task& task : tasks) {
    task.input = noise(random, any_layout(random, one_of(random, {u8, u8, u16, i16, f32, f64}), 70));
    task.program = Program(task.input.layout);
    std::vector<double> means = {0.485, -0.456, 0.406, 3};
    means.resize(pictures_of(task.input.layout).channels);
    const Slot floats =
        plan_normalise(task.program, Program::kInput, one_of(random, {f16, f32}), 255, means, {{0.229}});
    task.program.keep(floats);
    task.program.keep(ChannelsFirstStep().plan(task.program, {floats}).outputs.front());
  }
  Batches().check_against_host(std::move(tasks));
}

TEST_CASE("mixed batches of transforms agree with the host's") {
  Batches batches;
  Random random(10);

  for (int round = 0; round < 6; ++round) {
    std::vector<Task> tasks(30);
    for (Task& task : tasks) {
      const Layout layout =
          any_layout(random, one_of(random, {ElementType::u8, ElementType::f32, ElementType::f64}), 150);
      task = dct_task(random, layout,
                      {.inverse = random() % 2 == 0,
                       .type = one_of(random, {2, 2, 2, 2, 3, 3, 3, 4, 4}),
                       .block = one_of(random, {0, 0, 8, 11})});
    }
    batches.check_against_host(std::move(tasks), nearly_same);
  }
}

TEST_CASE("longer transforms of every type agree with the host's") {
  Random random(12);
  std::vector<Task> tasks;
  for (const int length : {375, 517, 1000, 2310, 5003}) {
    for (const Shape& shape : {Shape{length, 38}, {length, 7}, {5, length}, {3, length, 3}}) {
      for (const int type : {1, 2, 3, 4}) {
        tasks.push_back(
            dct_task(random, {one_of(random, {ElementType::u8, ElementType::f32, ElementType::f64}), shape},
                     {.type = type}));
      }
    }
  }
  Batches().check_against_host(std::move(tasks), nearly_same);
}

TEST_CASE("transforms of the lengths with kernels of their own agree with the host's") {
  Random random(11);
  std::vector<Task> tasks;
  for (const int length :
       {257, 479, 512, 720, 1013, 1022, 1024, 1080, 1280, 1920, 2039, 2048, 2160, 3024, 3840, 4032, 4096}) {
    for (const Shape& shape : {Shape{length, 10}, {length, 7}, {3, length}, {3, length, 3}}) {
      for (const bool inverse : {false, true})
        tasks.push_back(
            dct_task(random, {one_of(random, {ElementType::u8, ElementType::f32}), shape}, {inverse}));
    }
  }
  Batches().check_against_host(std::move(tasks), nearly_same);
}

TEST_CASE("colours through a profile's tables equal the host's") {
  Random random(12);
  math::ColorTables tables{{{19000, -3000, 384}, {-700, 17500, -416}, {-300, -1300, 17984}}};
  for (auto& curve : tables.to_light)
    std::ranges::generate(curve, [&] { return between(random, 0, math::ColorTables::kOne); });
  std::ranges::generate(tables.from_light, [&] { return between(random, 0, 255); });
  const auto bytes = std::make_shared<Bytes>(sizeof(tables));
  std::memcpy(bytes->data(), &tables, sizeof(tables));
  std::vector<Task> tasks(20);
  for (Task& task : tasks) {
    task.input = noise(
        random,
        {ElementType::u8, {between(random, 1, 90), between(random, 1, 90), between(random, 3, 4)}, true});
    task.program = Program(task.input.layout);
    task.program.keep(plan_recolor(task.program, Program::kInput, bytes));
  }
  Batches().check_against_host(std::move(tasks));
}

TEST_CASE("a result stays on the device after its lane is gone, and is the input of another lane") {
  Random random(13);
  const Payload picture = noise(random, {ElementType::u8, {301, 207, 3}, true});
  std::vector<Task> first = {resize_task(picture, {.targets = {{99, 77}}})};
  const Payload resized = first[0].program.run(picture, heap()).at(0);
  // The first result is written where it stays, and the input is copied there.
  first[0].program.leave_on_device(0);
  first[0].program.leave_on_device(first[0].program.keep(Program::kInput));
  first[0].latency = std::chrono::milliseconds(GENERATE(0, 1));
  Batches().process(first);
  REQUIRE(first[0].status == Task::Status::done);

  std::vector<Task> second = {resize_task(first[0].results.at(0), {.targets = {{31, 20}}})};
  Batches().process(second);
  REQUIRE(second[0].status == Task::Status::done);
  CHECK(same_bytes(second[0].results.at(0), second[0].program.run(resized, heap()).at(0)));

  for (const auto& [result, expected] : {std::pair(0, resized), std::pair(1, picture)}) {
    const Payload& kept = first[0].results.at(result);
    REQUIRE(kept.on_device != nullptr);
    CHECK(kept.data.size() == 0);
    const Payload copy{kept.layout, heap().allocate(kept.on_device->size())};
    kept.on_device->copy_to_host(copy.data.data());
    // A consumer may name its own stream, which here is the default one.
    kept.on_device->acquire(nullptr);
    kept.on_device->release(nullptr);
    CHECK(same_bytes(copy, expected));
  }
  CHECK(gpu().usable_bytes() >= picture.data.size());
}

TEST_CASE("a lane still works after a batch that did not fit the device") {
  Batches batches;
  Random random(8);
  const ResizeOptions options{.targets = {{20, 20}}};
  std::vector<Task> huge = {resize_task({{ElementType::u8, {1 << 20, 1000, 1000, 3}}}, options)};
  CHECK_THROWS_AS(batches.process(huge), DeviceOutOfMemory);
  batches.check_against_host({resize_task(noise(random, {ElementType::u8, {50, 50}}), options)});
}

TEST_CASE("one batch of more than 2^31 bytes is indexed whole", "[large]") {
  constexpr std::int64_t kPictures = 360;
  const auto [filter, linear] = GENERATE(std::pair(Filter::lanczos, false), std::pair(Filter::nearest, false),
                                         std::pair(Filter::box, true));
  const ResizeOptions options{.targets = {{320, 180}}, .filter = filter, .linear = linear};
  Batches batches;
  Random random(9);
  const Payload picture = noise(random, {ElementType::u8, {1, 1080, 1920, 3}});
  const std::size_t bytes = picture.data.size();
  const Layout layout{ElementType::u8, {kPictures, 1080, 1920, 3}};
  const Payload all{layout, heap().allocate(kPictures * bytes)};
  REQUIRE(all.data.size() > 1U << 31U);
  for (std::int64_t n = 0; n < kPictures; ++n) {
    std::rotate_copy(picture.data.data(), picture.data.data() + n, picture.data.data() + bytes,
                     all.data.data() + n * bytes);
  }
  std::vector<Task> tasks = {resize_task(all, options)};
  batches.process(tasks);
  for (const std::int64_t n : {std::int64_t{0}, std::int64_t{173}, std::int64_t{345}, kPictures - 1}) {
    const Task one =
        resize_task({picture.layout, Buffer::borrow(all.data.data() + n * bytes, bytes)}, options);
    const Buffer expected = one.program.run(one.input, heap())[0].data;
    CHECK(std::memcmp(tasks[0].results[0].data.data() + n * expected.size(), expected.data(),
                      expected.size()) == 0);
  }
}

}  // namespace warpline::test
