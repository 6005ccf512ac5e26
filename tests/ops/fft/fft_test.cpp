#include <cmath>
#include <numbers>

#include "ops/dct/line_transform.h"
#include "tests/support/catch.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/pictures.h"
#include "tests/support/worst.h"
#include "warpline/dct.h"

namespace warpline::test {
namespace {

/// One thread that takes the GPU's radices, twiddle products and batches.
struct LoneGpuThread : math::SoloTeam {
  static constexpr bool kOnGpu = true;
};

/// Returns the summed error of the GPU's paired form, against the form that goes with cuFFT, summed directly.
double paired_error(const LineRecipe& recipe) {
  using Point = math::Complex<double>;
  Random random(recipe.length);
  std::vector<Point> input(recipe.length);
  for (Point& point : input) point = {between(random, -99, 99) / 7.0, between(random, -99, 99) / 7.0};
  const PairedTables<double, math::kLargestRadix> tables(recipe);
  const math::PairedDct<double> dct = tables.bind(tables.bytes().data());
  std::vector<Point> slots(dct.fft.slots, {NAN, NAN});
  std::vector<Point> output(recipe.length, {NAN, NAN});
  const LoneGpuThread team;
  dct.pad(team, slots.data());
  dct.put(
      team, slots.data(), [&](int n) { return input.at(n); }, [](Point value) { return value; });
  math::FftRun<double, double, LoneGpuThread>{dct.fft, slots.data(), {}}.run();
  dct.get(team, slots.data(), [&](int k, Point value) { output.at(k) = value; });

  const GeneralTables definition(recipe);
  const math::GeneralDct general = definition.bind(definition.blob.bytes().data());
  double sum = 0;
  for (int k = 0; k < recipe.length; k += 1 + recipe.length / 37) {
    Point error = output[k];
    for (int n = 0; n < recipe.length; ++n) {
      const double angle = -2 * std::numbers::pi * (n * k % general.period) / general.period;
      const double weight =
          (general.before[n] * Point{std::cos(angle), std::sin(angle)} * general.after[k]).re;
      error = error - input[n] * Point{weight, 0};
    }
    sum += std::hypot(error.re, error.im);
  }
  return sum;
}

struct WholeTeam {
  template <int kCount, typename Work>
  void share(Work work) const {
    for (int i = 0; i < kCount; ++i) work(i);
  }
  void sync() const {}
};

struct PairInMemory {
  std::vector<math::Complex<float>>& points;

  template <typename Stage>
  void run_first_stage(WholeTeam team, Stage stage) const {
    stage(team);
  }

  math::Complex<float>& at(std::size_t n, bool backwards) const {
    return points.at(backwards ? points.size() - 1 - n : n);
  }

  template <int kCount, typename Place>
  void read(math::Complex<float> (&values)[kCount], bool backwards, const Place& place) const {
    for (int j = 0; j < kCount; ++j)
      values[j] = std::cmp_less(place(j), 0) ? math::Complex<float>{} : at(place(j), backwards);
  }

  template <int kCount, typename Place>
  void write(math::Complex<float> (&values)[kCount], bool backwards, const Place& place) const {
    for (int j = 0; j < kCount; ++j) {
      if (!std::cmp_less(place(j), 0)) at(place(j), backwards) = values[j];
    }
  }
};

template <typename Plan>
void check_fixed_dct(const LineRecipe& recipe) {
  Random random(recipe.length);
  std::vector<math::Complex<double>> input(recipe.length);
  std::vector<math::Complex<float>> points;
  for (auto& point : input) {
    points.push_back(
        {static_cast<float>(between(random, -99, 255)), static_cast<float>(between(random, -99, 99))});
    point = {points.back().re, points.back().im};
  }
  const FixedTables tables(recipe);
  const math::FixedDct fixed = tables.bind(tables.blob.bytes().data());
  std::vector<math::Complex<float>> slots(Plan::kSlots);
  PairInMemory pair{points};
  const math::FixedDctRun<Plan, WholeTeam, PairInMemory> run{fixed, slots.data(), {}, pair};
  recipe.type == 2 ? run.type_2() : run.type_3();

  const Array result = dct({{ElementType::f64, {recipe.length, 2}}, input.data()},
                           {.type = recipe.type, .norm = recipe.norm, .bases = {recipe.basis}, .axes = {0}});
  const auto* expected = reinterpret_cast<const double*>(result.data.data());
  double error = 0;
  double norm = 0;
  for (int k = 0; k < recipe.length; ++k, expected += 2) {
    error += std::pow(points[k].re - expected[0], 2) + std::pow(points[k].im - expected[1], 2);
    norm += std::pow(expected[0], 2) + std::pow(expected[1], 2);
  }
  INFO("length " << recipe.length << ", type " << recipe.type
                 << (recipe.basis == Basis::sin ? ", sine" : ""));
  CHECK(std::sqrt(error / norm) < 3e-7);
}

}  // namespace

TEST_CASE("the GPU's transforms of any length and type equal the direct sum") {
  for (int length = 2; length <= 260; ++length) {
    for (const int type : {LineRecipe::kHartley, 1, 2, 3, 4}) {
      const bool is_sine = type != LineRecipe::kHartley && (length + type) % 3 == 0;
      INFO("length " << length << ", type " << type);
      CHECK(paired_error({length, type, is_sine ? Basis::sin : Basis::cos, Norm::ortho}) < 1e-10);
    }
  }
}

TEST_CASE("the GPU's transforms of fixed lengths equal the CPU's in f64") {
  int number = 0;
  int shortest = 257;
  math::for_each_fixed_plan([&](auto plan) {
    using Plan = decltype(plan);
    // The shortest, an even one and the longest.
    const std::vector<int> convolved = {shortest, Plan::kPoints / 2 - 2, Plan::kPoints / 2 - 1};
    if (Plan::kConvolves) shortest = Plan::kPoints / 2 + 1;
    for (const int length : Plan::kConvolves ? convolved : std::vector{Plan::kPoints}) {
      if (Plan::kConvolves && is_smooth(length)) continue;
      REQUIRE(fixed_plan_for(length).value().number == number);
      for (const int type : {2, 3}) {
        check_fixed_dct<Plan>({length, type, Basis::cos, Norm::ortho});
        check_fixed_dct<Plan>({length, type, Basis::sin, Norm::ortho});
        check_fixed_dct<Plan>({length, type, Basis::cos, Norm::forward});
      }
    }
    ++number;
  });
}

TEST_CASE("every instruction set of this CPU gives the cosine transform's direct sum") {
  constexpr int kLength = 34;
  constexpr int kLines = 45;
  Random random(11);
  const Payload input = noise(random, {ElementType::u8, {kLength, kLines}});
  for_each_instruction_set([&] {
    const Array result = dct({input.layout, input.data.data()}, {.norm = Norm::forward, .axes = {0}});
    double worst = 0;
    for (int i = 0; i < kLength * kLines; ++i) {
      const int k = i / kLines;
      double sum = 0;
      for (int n = 0; n < kLength; ++n)
        sum +=
            input.data.data()[n * kLines + i % kLines] * std::cos(std::numbers::pi * (n + 0.5) * k / kLength);
      worst = test::worst_of(
          {worst, std::abs(sum / kLength - reinterpret_cast<const float*>(result.data.data())[i])});
    }
    CHECK(worst < 1e-4);
  });
}

}  // namespace warpline::test
