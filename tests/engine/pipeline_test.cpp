#include "engine/pipeline.h"

#include "tests/support/catch.h"
#include "tests/support/pictures.h"

namespace warpline::test {

// Python's tests hold the results against Pillow. This one runs under the sanitizers too.
TEST_CASE("a pipeline's batches come in order under any threads, failures and early ends") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Random random(seed);
    INFO("seed " << seed);
    const auto dataset = std::make_shared<Dataset>(between(random, 1, 60));
    std::vector<std::int64_t> good;
    for (std::size_t i = 0; i < dataset->size(); ++i) {
      const bool is_good = i == 0 || between(random, 0, 3) > 0;
      if (is_good) good.push_back(static_cast<std::int64_t>(i));
      const Payload gray{{ElementType::u8, {6, 6}}, Buffer(Bytes(36, i))};
      (*dataset)[i].held = std::make_shared<Held>(
          Held{.content = InputFile(Buffer()), .array = is_good ? std::optional(gray) : std::nullopt});
    }
    Pipeline::Setup setup{.steps = {RandomCropOptions{2, 2}, RandomFlipOptions()},
                          .is_loader = seed % 2 == 0};
    setup.options.threads = between(random, 1, 6);
    setup.options.memory = one_of<std::uint64_t>(random, {0, 1});
    const EpochOptions epoch{
        .seed = seed, .shuffle = seed % 3 == 0, .batch_size = one_of<std::size_t>(random, {1, 3, 8})};
    const int wanted = one_of(random, {0, 1, 3, INT_MAX, INT_MAX, INT_MAX});

    std::vector<Batch> batches;
    {
      PipelineRun run(std::make_shared<Pipeline>(setup), dataset, {epoch});
      for (std::optional<Batch> next; std::ssize(batches) < wanted && (next = run.take());)
        batches.push_back(*next);
    }
    std::vector<std::int64_t> seen;
    for (const Batch& batch : batches) {
      REQUIRE(batch.error == nullptr);
      for (std::size_t row = 0; row < batch.items.size(); ++row) {
        REQUIRE(batch.arrays.at(0).data.data()[4 * row + 3] == seen.emplace_back(batch.items[row]));
        REQUIRE(std::ranges::binary_search(good, seen.back()));
      }
    }
    if (!epoch.shuffle) REQUIRE(std::ranges::mismatch(seen, good).in1 == seen.end());
    if (wanted == INT_MAX)
      REQUIRE(seen.size() == (epoch.shuffle ? round_up(dataset->size(), epoch.batch_size) : good.size()));
  }
}

}  // namespace warpline::test
