#include "warpline/field.h"

#include <cmath>
#include <numbers>

#include "kernels/common/element.h"
#include "tests/support/catch.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/pictures.h"
#include "tests/support/worst.h"
#include "warpline/error.h"
#include "warpline/polar.h"

namespace warpline::test {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;

template <typename Real>
long double ulps(Real actual, long double expected, long double of) {
  const Real size = std::abs(static_cast<Real>(of));
  return std::abs(actual - expected) / (std::nextafter(size, Real{INFINITY}) - size);
}

}  // namespace

TEMPLATE_TEST_CASE("fields keep their error bound in every instruction set", "", float, double) {
  constexpr int kCount = 40'000;
  const bool in_degrees = GENERATE(false, true);
  const long double unit = in_degrees ? 180 / kPi : 1;
  Random random(1);
  std::vector<TestType> given(2 * kCount);
  std::ranges::generate(given, [&] { return std::uniform_real_distribution<TestType>(-900, 900)(random); });
  std::vector<TestType> first(kCount);
  std::vector<TestType> second(kCount);
  FieldConversion conversion{sizeof(TestType) == 4 ? ElementType::f32 : ElementType::f64,
                             kCount,
                             1,
                             {given.data(), given.data() + 1, 2},
                             {first.data(), second.data()},
                             false,
                             {in_degrees, true}};
  for_each_instruction_set([&] {
    long double worst = 0;
    for (const bool inverse : {false, true}) {
      conversion.inverse = inverse;
      convert_field(conversion);
      for (int i = 0; i < kCount; ++i) {
        const long double a = given[2 * i];
        const long double b = given[2 * i + 1];
        const long double one = inverse ? a * std::cos(b / unit) : std::hypot(a, b);
        const long double other = inverse ? a * std::sin(b / unit) : std::atan2(b, a) * unit;
        worst = test::worst_of(
            {worst, ulps(first[i], one, inverse ? a : one), ulps(second[i], other, inverse ? a : other)});
      }
    }
    CHECK(worst <= 4);
  });
}

TEST_CASE("a field with pitched rows is converted in place, and its padding is left alone") {
  std::vector<float> rows = {3, 4, 0, 2, -7, -5, 0, 0, 0, -7};
  convert_field({ElementType::f32, 2, 2, {&rows[0], &rows[1], 2, 5}, {&rows[0], &rows[1], 2, 5}});
  const std::vector<float> expected = {5, 0.927295F, 2, 1.570796F, -7, 5, 3.141593F, 0, 0, -7};
  for (std::size_t i = 0; i < rows.size(); ++i) CHECK(std::abs(rows[i] - expected[i]) < 1e-6);

  std::vector<double> planes = {3, 4};
  convert_field({ElementType::f64, 1, 1, {&planes[0], &planes[1]}, {&planes[1], &planes[0]}});
  CHECK(planes[1] == 5);
  CHECK(std::abs(planes[0] - 0.927295) < 1e-6);

  CHECK_THROWS_AS(convert_field({ElementType::u8, 1, 1, {&rows[0], &rows[1]}}), UsageError);
  CHECK_THROWS_AS(convert_field({ElementType::f32, 1, 1, {nullptr, &rows[1]}}), UsageError);
}

TEST_CASE("gradients keep their error bound in every instruction set") {
  Random random(2);
  const Payload gray = noise(random, {ElementType::u8, {3, 20'000}});
  const auto at = [&](int x, int y) { return gray.data.data()[y * 20'000 + x]; };
  for_each_instruction_set([&] {
    const Array result =
        polar({gray.layout, gray.data.data()}, {.mode = PolarMode::gradient, .angles = {true, true}}).front();
    const float* middle = reinterpret_cast<const float*>(result.data.data()) + 2 * 20'000;
    long double worst = 0;
    for (int x = 1; x + 1 < 20'000; ++x) {
      long double across = 0;
      long double down = 0;
      for (int i = 0; i < 3; ++i) {
        across += (i == 1 ? 2 : 1) * (at(x + 1, i) - at(x - 1, i));
        down += (i == 1 ? 2 : 1) * (at(x + i - 1, 2) - at(x + i - 1, 0));
      }
      const long double angle = std::atan2(down, across) * 180 / kPi;
      worst = test::worst_of({worst, ulps(middle[2 * x], std::hypot(across, down), middle[2 * x]),
                              ulps(middle[2 * x + 1], angle, angle)});
    }
    CHECK(worst <= 4);
  });
}

TEST_CASE("a divisor is exact up to 2^63") {
  std::mt19937_64 random(3);
  for (int i = 0; i < 20'000; ++i) {
    const auto value = std::max<std::int64_t>(random() >> (1 + random() % 63), 1);
    const auto any = static_cast<std::int64_t>(random() >> (1 + random() % 63));
    for (const std::int64_t number : {any, any / value * value, value - 1, INT64_MAX}) {
      const auto [quotient, remainder] = math::Divisor::of(value).divide(number);
      REQUIRE(std::pair(quotient, remainder) == std::pair(number / value, number % value));
    }
  }
}

}  // namespace warpline::test
