#include "ops/resize/resample.h"

#include "ops/resize/row_filters.h"
#include "tests/support/catch.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/pictures.h"

namespace warpline::test {
namespace {

std::shared_ptr<const AxisWeights> random_weights(Random& random, int source) {
  const int scaled = between(random, 1, 150);
  const int kept = random() % 3 == 0 ? between(random, 1, scaled) : scaled;
  const auto filter = static_cast<Filter>(between(random, 0, static_cast<int>(Filter::box)));
  return std::make_shared<AxisWeights>(
      AxisWeights::Recipe{{source, scaled, kept}, filter, random() % 4 != 0});
}

/// Adds up what the tensor cores would: each byte of the table times the source position it stands for.
template <math::Pass kPass>
void check_tile_table(const AxisWeights& weights, int source) {
  using Tiling = math::Tiling<kPass>;
  const math::Axis axis = weights.axis();
  const int steps = math::steps_for(weights.longest_span(kPass));
  const int width = source + steps * math::kStepLength;
  std::vector<int> matrix(static_cast<std::size_t>(Tiling::tiles(axis)) * Tiling::kOutputs * width);
  std::int64_t index = 0;
  for (int product = 0; product < Tiling::tiles(axis) * steps * math::kWeightBytes; ++product) {
    const int part = product % math::kWeightBytes;
    const int tile = product / math::kWeightBytes / steps;
    const int origin =
        Tiling::span(axis, tile).first + product / math::kWeightBytes % steps * math::kStepLength;
    for (int slot = 0; slot < math::kWarpLanes * Tiling::kWords; ++slot) {
      const std::uint32_t packed = Tiling::table_word(axis, steps, index++);
      const int lane = slot / Tiling::kWords;
      const int word = slot % Tiling::kWords;
      for (int byte = 0; byte < 4; ++byte) {
        const int bits = static_cast<int>(packed >> (8 * byte)) & 255;
        const int value = part == 2 && bits >= 128 ? bits - 256 : bits;
        matrix[(tile * Tiling::kOutputs + Tiling::output_of(lane, word)) * width + origin +
               Tiling::position_of(lane, word, byte)] += value * (1 << (8 * part));
      }
    }
  }
  CHECK(index == Tiling::table_words(axis, steps));
  std::vector<int> expected(matrix.size());
  for (int output = 0; output < axis.outputs; ++output) {
    const math::Window window = axis.windows[output];
    std::copy_n(axis.weights_of<std::int32_t>(output), window.count,
                &expected[output * width + window.first]);
  }
  CHECK((matrix == expected));
}

}  // namespace

TEST_CASE("every instruction set of this CPU resamples as the definition does") {
  for_each_instruction_set([] {
    Random random(2);
    for (int round = 0; round < 150; ++round) {
      const int width = between(random, 1, 200);
      const int height = between(random, 1, 200);
      const Payload input = noise(random, {ElementType::u8, {height, width, between(random, 1, 4)}});
      const auto across = random_weights(random, width);
      const auto down = random_weights(random, height);
      SharedCache<AxisWeights> cache;
      Program program(input.layout);
      program.keep(program.add(std::make_shared<ResampleAction>(input.layout, across, down, cache),
                               Program::kInput,
                               {with_size(input.layout, {across->axis().outputs, down->axis().outputs})}));
      INFO(simd_name() << ", round " << round);
      REQUIRE(std::ranges::equal(program.run(input, heap()).front().data.view(),
                                 plainly_resampled(input, *across, *down)));
    }
  });
}

TEST_CASE("the tensor cores' tables hold every weight once, in its place") {
  Random random(3);
  for (int round = 0; round < 100; ++round) {
    const int source = between(random, 1, 600);
    const auto weights = random_weights(random, source);
    REQUIRE(weights->fits_three_bytes());
    check_tile_table<math::Pass::across>(*weights, source);
    check_tile_table<math::Pass::down>(*weights, source);
  }
}

}  // namespace warpline::test
