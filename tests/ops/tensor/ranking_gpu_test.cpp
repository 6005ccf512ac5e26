#include <numeric>

#include "kernels/tensor/argmax.h"
#include "tests/support/batches.h"
#include "tests/support/tasks.h"

namespace warpline::test {
namespace {

/// Three axes, of which the middle one has at least `least`. Between them they reach every kind of tile.
Shape any_lines(Random& random, std::int64_t least) {
  for (;;) {
    Shape shape = {one_of(random, {1, 1, 2, 9, 700}),
                   one_of(random, {1, 2, 5, 21, 33, 100, 128, 129, 256, 257, 500, 1000, 1025, 4096, 4097,
                                   20'011, 70'000}),
                   one_of(random, {1, 1, 1, 2, 3, 20, 33, 300, 5000})};
    if (shape[1] >= least && product(shape) <= 150'000) return shape;
  }
}

/// Boxes in a field that is small enough for many of them to overlap.
Payload any_boxes(Random& random, ElementType type, int count) {
  Payload boxes = noise(random, {type, {count, 4}});
  math::visit_precision(type, [&](auto tag) {
    auto* edges = boxes.data.as<typename decltype(tag)::Type>();
    for (int i = 0; i < 4 * count; ++i) {
      if (i % 4 >= 2) edges[i] = edges[i - 2] + between(random, 0, 40);
    }
  });
  return boxes;
}

}  // namespace

TEST_CASE("mixed batches of topk equal the host's") {
  Batches batches;
  Random random(21);
  for (int round = 0; round < 6; ++round) {
    std::vector<Task> tasks;
    for (int item = 0; item < 30; ++item) {
      const int k = one_of(random, {1, 2, 5, 21, 24, 25, 52, 53, 100, 128, 129, 1000});
      const auto type = static_cast<ElementType>(between(random, 1, static_cast<int>(ElementType::f64)));
      const Payload input = noise(random, {type, any_lines(random, k)});
      // A rising line raises the bar again and again, and a flat one is all ties.
      if (item % 5 == 0 && type == ElementType::f32)
        std::iota(input.data.as<float>(), input.data.as<float>() + product(input.layout.shape), -99.0F);
      if (item % 10 == 1) std::fill_n(input.data.data(), input.data.size(), one_of(random, {0, 255}));
      tasks.push_back(task_of(input, {TopkOptions{k, 1, item % 2 == 0}}));
    }
    batches.check_against_host(std::move(tasks));
  }
}

TEST_CASE("a line that takes three rounds of topk or many segments of softmax agrees with the host's",
          "[large]") {
  Random random(22);
  const Payload line = noise(random, {ElementType::f32, {9'000'001}});
  Batches().check_against_host({task_of(line, {TopkOptions{100, 0, true}})});
  Batches().check_against_host({task_of(line, {SoftmaxOptions{0}})}, nearly_same);
}

TEST_CASE("mixed batches of softmax and sigmoid agree with the host's") {
  using enum ElementType;
  Random random(23);
  std::vector<Task> tasks;
  for (int item = 0; item < 80; ++item) {
    const Payload input = noise(random, {one_of(random, {u8, i8, f32, f32, f64}), any_lines(random, 1)});
    tasks.push_back(task_of(input, {item % 4 == 0 ? StepOptions(SigmoidOptions()) : SoftmaxOptions{1}}));
  }
  Batches().check_against_host(std::move(tasks), nearly_same);
}

TEST_CASE("a batch of suppressions equals the host's, and a bad array fails alone") {
  Random random(24);
  std::vector<Task> tasks;
  for (const int count : {0, 1, 2, 31, 33, 1024, 1025, 2500}) {
    for (const ElementType type : {ElementType::f32, ElementType::f64}) {
      const NmsOptions options{"scores", one_of(random, {0.0, 0.3, 0.5, 1.0}),
                               count % 2 == 0 ? std::nullopt : std::optional(99.0)};
      tasks.push_back(task_of(any_boxes(random, type, count), {options},
                              noise(random, {type, {count, between(random, 1, 4)}})));
    }
  }
  const Payload inverted = any_boxes(random, ElementType::f32, 50);
  inverted.data.as<float>()[4 * 7 + 2] = -1000;
  tasks.push_back(task_of(inverted, {NmsOptions{"scores"}}, noise(random, {ElementType::f32, {50}})));
  Batches().process(tasks);

  REQUIRE(tasks.back().status == Task::Status::failed);
  CHECK(std::string_view(tasks.back().error.value().what()).starts_with("the box in row 7 "));
  tasks.pop_back();
  for (const Task& task : tasks) {
    const Payload expected = task.program.run(task.input, heap()).front();
    REQUIRE(task.results.at(0).layout == expected.layout);
    CHECK(std::equal(expected.data.data(), expected.data.data() + expected.layout.bytes(),
                     task.results[0].data.data()));
  }
}

}  // namespace warpline::test
