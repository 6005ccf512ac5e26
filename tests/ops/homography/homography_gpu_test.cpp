#include "ops/align/align_step.h"
#include "ops/homography/perspective_step.h"
#include "tests/support/batches.h"
#include "tests/support/matches.h"
#include "tests/support/spots.h"
#include "warpline/fitter.h"

namespace warpline::test {
namespace {

void check_first_two_align(const Payload& reference, const std::vector<Payload>& inputs) {
  const AlignStep step({.warp = {.border = Border::replicate}}, UINT64_MAX);
  const Operand operand{reference.layout, [&](Allocator& /*memory*/) {
                          return Operand::Value{reference.data, {}};
                        }};
  std::vector<Task> tasks(inputs.size());
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    Program& program = tasks[i].program = Program((tasks[i].input = inputs[i]).layout);
    const StepArguments arguments{{{"reference", operand}}};
    const StepPlan plan = step.plan(program, {.arguments = &arguments});
    program.keep(plan.outputs.front());
    program.keep(plan.observed.at("alignment"));
    program.read_operands(heap());
  }
  Batches().process(tasks);
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    CHECK(nearly_same(tasks[i].results[0], tasks[i].program.run(tasks[i].input, heap())[0]));
    CHECK(read_alignment({{"alignment", tasks[i].results[1]}}).matrix.has_value() == (i < 2));
  }
}

}  // namespace

TEST_CASE("fits of many sizes in one launch are true, and repeat") {
  gpu();
  const auto [method, share] = GENERATE(std::pair(FitMethod::msac, 0.3), std::pair(FitMethod::ransac, 0.6),
                                        std::pair(FitMethod::lmeds, 0.8), std::pair(FitMethod::lsq, 1.0));
  const FitOptions options{.method = method,
                           .iterations = 4000,
                           .precision = GENERATE(Precision::f32, Precision::f64),
                           .mask = true};
  Random random(18);
  std::vector<std::vector<double>> rows = {
      {}, synthetic_matches(random, 3, 1), synthetic_matches(random, 40, 0)};
  for (const int count : {127, 128, 129, 700}) rows.push_back(synthetic_matches(random, count, share));
  std::vector<ArrayView> tables(rows.size());
  std::ranges::transform(rows, tables.begin(), table_of);
  const HomographyFitter fitter({DeviceChoice::Kind::cuda}, 2);
  const std::vector<HomographyFit> fits = fitter.fit(tables, options);
  for (std::size_t i = 0; i < fits.size(); ++i) {
    CHECK((i >= 3 ? is_true(fits[i], 1.5) : !fits[i].matrix));
    CHECK(std::ranges::count(fits[i].inlier_mask, 1) == fits[i].inliers);
  }
  CHECK(fitter.fit(std::span(tables).last(1), options).front().matrix == fits.back().matrix);
}

TEST_CASE("pictures of many sizes align in one batch as they do on the host") {
  Random random(20);
  const Payload coarse = noise(random, {ElementType::u8, {40, 52}});
  const auto view = [&](double shift, std::int64_t width, std::int64_t height) {
    const Array array = warp_perspective({coarse.layout, coarse.data.data()},
                                         {.matrix = Homography{5, 0, shift, 0, 5, shift, 0, 0, 1},
                                          .width = width,
                                          .height = height,
                                          .warp = {Filter::bicubic}});
    return Payload{array.layout, Buffer(array.data)};
  };
  const Payload reference = view(0, 250, 190);
  check_first_two_align(reference, {view(-3.5, 201, 147), view(-9, 130, 175), view(0, 7, 9),
                                    noise(random, {ElementType::u8, {90, 70}})});
}

TEST_CASE("stars and dim spots align in one batch as they do on the host") {
  const Spots spots = spots_for(GENERATE(Matching::stars, Matching::intensity));
  const auto view = [&](Size size, double left, double top) {
    const Payload light = spots.view(size, left, top);
    Bytes levels(size.width * size.height);
    std::transform(light.data.as<float>(), light.data.as<float>() + levels.size(), levels.begin(),
                   [](float value) { return static_cast<std::uint8_t>(std::clamp(value, 0.0F, 255.0F)); });
    return Payload{{ElementType::u8, light.layout.shape}, Buffer(std::move(levels))};
  };
  check_first_two_align(view({320, 240}, 0, 0),
                        {view({317, 236}, 6.4, -3.1), view({281, 203}, 20.25, 31.5), view({90, 70}, 900, 0)});
}

TEST_CASE("plain warps of RGB agree with the host's, inside the picture and at its edges") {
  Random random(23);
  std::vector<Task> tasks(40);
  for (Task& task : tasks) {
    const double angle = between(random, 0, 7) * between(random, 0, 100) / 100.0;
    const double a = between(random, 60, 300) / 100.0 * std::cos(angle);
    const double b = std::sin(angle);
    const PerspectiveOptions options{
        .matrix = Homography{a, b, 100 - 100 * (a + b), -b, a, 100 - 100 * (a - b), 1e-4, -2e-4, 1},
        .warp = {Filter::bilinear, false}};
    task.input =
        noise(random, {ElementType::u8, {2, between(random, 150, 220), between(random, 150, 220), 3}});
    task.program = Program(task.input.layout);
    task.program.keep(PerspectiveStep(options, UINT64_MAX).plan(task.program, {}).outputs.front());
  }
  Batches().check_against_host(std::move(tasks), nearly_same);
}

TEST_CASE("pictures that share a warp get the bytes that each gets alone") {
  Random random(29);
  Batches batches;
  for (int round = 0; round < 64; ++round) {
    // Round numbers would put some positions halfway between two pixels, where either is the nearest.
    const double scale = std::sqrt(one_of(random, {0.17, 0.61, 1.7}));
    const Filter filter =
        one_of(random, {Filter::nearest, Filter::bilinear, Filter::bicubic, Filter::lanczos});
    const Layout layout{round % 2 == 0 ? ElementType::u8 : ElementType::u16,
                        {one_of(random, {1, 1, 3, 11}), 40, between(random, 30, 60), 1 + round / 2 % 4},
                        random() % 2 == 0};
    std::vector<Task> tasks(9);
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      // Near the end, one has another matrix and one another border.
      const PerspectiveOptions options{
          .matrix = Homography{scale, 0.2, i == 6 ? 1.0 : 0.0, -0.2, scale, 3, 1e-3, 0, 1},
          .warp = {filter, true, i == 8 ? Border::reflect : Border::constant}};
      tasks[i].input = noise(random, layout);
      tasks[i].program = Program(layout);
      tasks[i].program.keep(PerspectiveStep(options, UINT64_MAX).plan(tasks[i].program, {}).outputs.front());
    }
    batches.process(tasks);
    for (Task& task : tasks) {
      const Payload together = task.results.at(0);
      std::vector<Task> alone(1);
      alone[0].input = task.input;
      alone[0].program = task.program;
      batches.process(alone);
      INFO("round " << round << ", filter " << static_cast<int>(filter));
      CHECK(same_bytes(together, alone[0].results.at(0)));
      if (!has_alpha(layout)) CHECK(nearly_same(together, task.program.run(task.input, heap()).front()));
    }
  }
}

TEST_CASE("mixed batches of perspective warps agree with the host's") {
  Random random(19);
  std::vector<Task> tasks(160);
  for (Task& task : tasks) {
    const auto near = [&](double value, double spread) {
      return value + std::uniform_real_distribution(-spread, spread)(random);
    };
    PerspectiveOptions options{
        .matrix = Homography{near(1, 0.9), near(0, 0.3), near(0, 9), near(0, 0.3), near(1, 0.9), near(0, 9),
                             near(0, 0.01), near(0, 0.01), 1},
        .warp = {one_of(random, {Filter::nearest, Filter::bilinear, Filter::bicubic, Filter::lanczos}),
                 random() % 2 == 0, static_cast<Border>(random() % 3)}};
    if (random() % 2 == 0)
      options = {.matrix = Homography{1, 0.1, near(0, 9), -0.1, 1, near(0, 9), 1e-4, 0, 1}};
    task.input = noise(random, {one_of(random, {ElementType::u8, ElementType::u8, ElementType::u16}),
                                {between(random, 1, 2), between(random, 1, 70), between(random, 1, 70),
                                 between(random, 1, 4)}});
    task.program = Program(task.input.layout);
    task.program.keep(PerspectiveStep(options, UINT64_MAX).plan(task.program, {}).outputs.front());
  }
  Batches().check_against_host(std::move(tasks), nearly_same);
}

}  // namespace warpline::test
