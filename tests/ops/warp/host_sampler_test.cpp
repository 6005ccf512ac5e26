#include "ops/warp/host_sampler.h"

#include "kernels/warp/sampler.h"
#include "tests/support/catch.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/pictures.h"
#include "tests/support/worst.h"

namespace warpline::test {
namespace {

/// Compares the pixels that the vectors take with those of the sampler in f64, which has only its general
/// path.
template <typename T, int kChannels>
void check_plain_pixels(Random& random, ElementType type, math::Sampling::Filter filter) {
  constexpr int kSide = 40;
  const Payload picture = noise(random, {type, {kSide, kSide, kChannels}});
  const std::vector<double> exact(picture.data.as<T>(), picture.data.as<T>() + kSide * kSide * kChannels);
  const double top = std::ranges::max(exact);
  const math::Sampling sampling{type, kChannels, kSide, kSide, false, filter};
  const math::PerspectiveMap map{{{0.7, 0.1, -3.3}, {0.75, 0.9, -2.1}, {1e-3, 0, 1}}};
  std::vector<T> row(PixelRun::kMostPixels * kChannels);
  const DonePixels done = sample_plain_pixels({sampling, map, picture.data.data(), 2, 0, 70, row.data()});
  REQUIRE(std::ranges::count(done, 1) > 40);
  double worst = 0;
  for (int x = 0; x < 70; ++x) {
    std::array<double, kChannels> expected{};
    sampling.visit_radius([&](auto radius) {
      math::Sampler<double, kChannels, decltype(radius)::kValue>(sampling,
                                                                 {{exact.data()}, {expected.data()}, 1})
          .sample(map.at(x, map.row(2)), 0);
    });
    for (int c = 0; c < kChannels && done.at(x) != 0; ++c) {
      const double wanted =
          std::is_integral_v<T> ? std::clamp<double>(expected.at(c), 0, math::kFullScale<T>) : expected.at(c);
      worst = worst_of({worst, std::abs(row[x * kChannels + c] - wanted)});
    }
  }
  CHECK(worst < (std::is_integral_v<T> ? 0.5 : 0) + 2e-6 * top);
}

}  // namespace

TEST_CASE("every instruction set of this CPU samples as the general sampler does") {
  using Kind = math::Sampling::Filter;
  Random random(3);
  for_each_instruction_set([&] {
    for (const Kind filter : {Kind::bilinear, Kind::bicubic, Kind::lanczos}) {
      check_plain_pixels<std::uint8_t, 1>(random, ElementType::u8, filter);
      check_plain_pixels<std::uint8_t, 3>(random, ElementType::u8, filter);
      check_plain_pixels<std::uint16_t, 4>(random, ElementType::u16, filter);
      check_plain_pixels<float, 2>(random, ElementType::f32, filter);
    }
  });
}

}  // namespace warpline::test
