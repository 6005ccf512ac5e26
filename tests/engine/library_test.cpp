#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"
#include "warpline/batch.h"
#include "warpline/info.h"

namespace warpline::test {

TEST_CASE("the library resizes host memory") {
  const Layout row{ElementType::u8, {1, 5}};
  const Array ramp{row, {0, 1, 2, 3, 4}};
  const std::vector<Array> results =
      resize(ramp.view(), {.targets = {{3, 1}, {5, 1}}, .fit = Fit::fill, .filter = Filter::nearest});
  REQUIRE(results.size() == 2);
  CHECK(results[0].layout.shape == Shape{1, 3});
  CHECK(results[0].data == std::vector<std::uint8_t>{0, 2, 4});
  CHECK(results[1].data == ramp.data);

  CHECK_THROWS_AS(resize(ramp.view(), {}), UsageError);
  CHECK_THROWS_AS(resize({{ElementType::u8, {5}}, ramp.data.data()}, {.targets = {{3, 1}}}), InputError);
}

TEST_CASE("the library works on arrays in host memory, and leaves them unchanged") {
  using Floats = std::vector<float>;
  const auto floats_of = [](const Array& array) {
    const auto* first = reinterpret_cast<const float*>(array.data.data());
    return Floats(first, first + array.data.size() / sizeof(float));
  };
  Floats values = {3, 4, 0, 0};
  const ArrayView square{{ElementType::f32, {2, 2}}, values.data()};
  const ArrayView box{{ElementType::f32, {1, 4}}, values.data()};
  const std::int8_t last = -1;
  CHECK(floats_of(slice(square, {1, 1, 1})) == Floats{4, 0});
  CHECK(floats_of(transpose(square, {{1, 0}})) == Floats{3, 0, 4, 0});
  CHECK(floats_of(argmax(square, {1, true}).at(1)) == Floats{4, 0});
  CHECK(floats_of(multiply(square, square)) == Floats{9, 16, 0, 0});
  CHECK(floats_of(pick(square, {{ElementType::i8, {}}, &last}, 1)) == Floats{4, 0});
  CHECK(floats_of(boxes(box, box, {"", 10, 10, 20, 20})) == Floats{6, 8, 6, 8});
  CHECK(floats_of(crop(square, {1, 2, Point{1, 0}})) == Floats{4, 0});
  CHECK(floats_of(rotate(square, {90})) == Floats{4, 0, 3, 0});
  CHECK(floats_of(softmax(square, 1)).at(2) == 0.5F);
  CHECK(floats_of(sigmoid(square)).at(3) == 0.5F);
  CHECK(floats_of(topk(square, {2, 1, true}).at(1)) == Floats{4, 3, 0, 0});
  const Floats twins = {1, 2, 5, 6, 1, 2, 5, 7};
  CHECK(floats_of(nms({{ElementType::f32, {2, 4}}, twins.data()}, {{ElementType::f32, {2}}, values.data()},
                      {})) == Floats{1, 2, 5, 7, 4, 0});
  CHECK_THROWS_AS(crop(square, {.boxes = "boxes.csv"}), UsageError);
  CHECK(floats_of(polar(square, {.only = PolarPart::magnitude}).front()) == Floats{5, 0});
  CHECK(polar(square, {.planar = true}, square).size() == 2);
  CHECK(unwrap(square, {.width = 5, .height = 7}).layout.shape == Shape{7, 5});
  CHECK(values == Floats{3, 4, 0, 0});

  CHECK_THROWS_AS(pick(square, square), InputError);
  CHECK_THROWS_AS(transpose(square, {{1, 1}}), UsageError);
}

TEST_CASE("the library runs a chain of steps over files") {
  const ScratchFolder folder;
  folder.write("a.pgm", "P2 4 2 255 0 1 2 3 4 5 6 7");
  const BatchOptions options{.inputs = {folder.path("a.pgm")}, .output = folder.path("b.png")};
  const ResizeOptions twice{.targets = {ResizeTarget::parse_scale("2")}};
  BatchObserver observer;
  CHECK(run_batch(options, {twice, twice}, observer).done == 1);
  CHECK(describe_file(options.output).layout.shape == Shape{8, 16});

  const BatchOptions there_and_back{.inputs = options.inputs, .output = folder.path("c.png")};
  CHECK(run_batch(there_and_back, {twice, twice, DctOptions{}, DctOptions{.inverse = true}}, observer).done ==
        1);
  CHECK(folder.read("c.png") == folder.read("b.png"));

  const ResizeOptions several{.targets = {{2, 2}, {3, 3}}};
  CHECK_THROWS_AS(run_batch(options, {several, twice}, observer), UsageError);
}

TEST_CASE("an observer that throws stops the batch, and its exception reaches the caller") {
  struct Refusal {};
  struct Thrower : BatchObserver {
    bool throws_early = false;
    int calls = 0;

    void advanced() override { count(throws_early); }
    void finished(const InputResult& /*result*/) override { count(!throws_early); }
    void count(bool throws) {
      ++calls;
      if (throws) throw Refusal();
    }
  };
  constexpr int kInputs = 200;
  const ScratchFolder folder;
  BatchOptions options{.output = folder.path("out")};
  options.threads = GENERATE(1, 4);
  for (int i = 0; i < kInputs; ++i) {
    const std::string name = std::to_string(i).append(".pgm");
    folder.write(name, "P2 2 1 255 0 1");
    options.inputs.push_back(folder.path(name));
  }
  Thrower observer;
  observer.throws_early = GENERATE(false, true);
  CHECK_THROWS_AS(run_batch(options, {ResizeOptions{.targets = {{2, 2}}}}, observer), Refusal);
  CHECK(observer.calls <= (observer.throws_early ? 1 : 1 + options.threads));
  CHECK(folder.entries() < kInputs + kInputs / 2);
}

TEST_CASE("the default background pads only 8 bits with white, and a named one any depth") {
  const std::uint16_t pixel = 7;
  const auto padded = [&](ElementType type, Color background) {
    return resize({{type, {1, 1}}, &pixel},
                  {.targets = {{2, 1}}, .fit = Fit::contain, .background = background})
        .front()
        .data;
  };
  using Samples = std::vector<std::uint8_t>;
  CHECK(padded(ElementType::u8, kDefaultBackground) == Samples{7, 255});
  CHECK(padded(ElementType::u16, kDefaultBackground) == Samples{7, 0, 0, 0});
  CHECK(padded(ElementType::u16, Color{}) == Samples{7, 0, 255, 255});
  CHECK(padded(ElementType::u16, {.level = 258}) == Samples{7, 0, 2, 1});
}

}  // namespace warpline::test
