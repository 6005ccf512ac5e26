#include <cmath>
#include <numbers>

#include "kernels/math/fixed_fft.h"
#include "ops/fft/fft_tables.h"
#include "tests/support/catch.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/pictures.h"
#include "warpline/dct.h"

namespace warpline::test {
namespace {

/// One thread that takes the GPU's radices, twiddle products and batches.
template <typename TeamPlan>
struct LoneGpuThread : math::SoloTeam {
  using Plan = TeamPlan;
  static constexpr bool kOnGpu = true;
};

template <typename Plan>
void check_fft(int length) {
  TableBlob blob;
  const FftTables<double> tables(length, math::kLargestRadix, blob);
  const math::Fft<double> fft = tables.bind(blob.bytes().data());
  std::vector<math::Complex<double>> slots(fft.slots);
  const math::FftRun<double, double, LoneGpuThread<Plan>> run{fft, slots.data(), {}};
  Random random(length);
  std::vector<math::Complex<double>> input(length);
  for (auto& point : input) point = {between(random, -99, 99) / 7.0, between(random, -99, 99) / 7.0};
  run.visit_kind([&](auto kind) {
    for (int n = 0; n < length; ++n) run.put(kind, n, input[n]);
    run.run();
    double worst = 0;
    for (int k = 0; k < length; k += 1 + length / 97) {
      math::Complex<double> error = run.get(kind, k);
      for (int n = 0; n < length; ++n) {
        const double angle = -2 * std::numbers::pi * (n * k % length) / length;
        error = error - input[n] * math::Complex<double>{std::cos(angle), std::sin(angle)};
      }
      worst = std::max(worst, std::hypot(error.re, error.im));
    }
    INFO("length " << length);
    CHECK(worst < 1e-10);
  });
}

}  // namespace

TEST_CASE("the GPU's FFT plans equal the direct sum") {
  for (int length = 1; length <= 260; ++length) check_fft<math::TablePlan>(length);
  math::for_each_common_plan([](auto common) {
    using Plan = typename decltype(common)::Plan;
    std::vector<int> radices(Plan::kStages);
    for (int s = 0; s < Plan::kStages; ++s) radices[s] = Plan::radix(s);
    // Lengths 511, 1023 and 2047 have large prime factors.
    const int length = Plan::kConvolves ? Plan::kPoints / 2 - 1 : Plan::kPoints;
    REQUIRE(radices == fft_radices(length, math::kLargestRadix));
    check_fft<Plan>(length);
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
      worst =
          std::max(worst, std::abs(sum / kLength - reinterpret_cast<const float*>(result.data.data())[i]));
    }
    CHECK(worst < 1e-4);
  });
}

}  // namespace warpline::test
