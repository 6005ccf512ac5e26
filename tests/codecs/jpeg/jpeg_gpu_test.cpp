#include "codecs/formats.h"
#include "codecs/jpeg/jpeg_writer.h"
#include "tests/support/batches.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/jpeg_stages.h"
#include "tests/support/real_files.h"

namespace warpline::test {
namespace {

/// Gives back the file's pixels as they are, and encoded.
Task copying_task(const OpenJpeg& file, const EncodeOptions& options) {
  Task task;
  task.decoder = file.action;
  task.program = Program(file.layout);
  task.program.keep(Program::kInput);
  task.program.encode_on_device(task.program.keep(Program::kInput),
                                encode_action(Format::jpg, file.layout, options));
  return task;
}

/// In one batch: a file must be taken exactly if the stages take it on the host, and then have libjpeg's
/// pixels and be encoded to libjpeg's bytes. Returns how many were taken.
int check_against_libjpeg(Batches& batches, const std::vector<Bytes>& files, const EncodeOptions& options) {
  std::vector<OpenJpeg> offered;
  std::vector<Task> tasks;
  for (const Bytes& bytes : files) {
    try {
      if (const OpenJpeg file = opened(bytes); file.action)
        tasks.push_back(copying_task(offered.emplace_back(file), options));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): libjpeg refused the headers
    }
  }
  batches.process(tasks);
  int taken = 0;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const Task& task = tasks[i];
    INFO(to_string(offered[i].layout.shape) << " from " << offered[i].data.size() << " bytes");
    if (task.status != Task::Status::done) {
      CHECK(task.status == Task::Status::needs_host);
      CHECK(!decoded_in_stages(offered[i]));
      continue;
    }
    const ByteView pixels = task.results[0].data.view();
    CHECK((decoded_by_libjpeg(offered[i]) == Bytes(pixels.begin(), pixels.end())));
    CHECK(task.results[1].encoded);
    CHECK((encode_result(Format::jpg, task.results[1], options) == encode_jpeg(task.results[0], options)));
    ++taken;
  }
  return taken;
}

/// Each has 200 damaged files, and 100 good ones between them.
void check_damaged_batches(unsigned first_seed, unsigned count) {
  Batches batches;
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
    Random random(seed);
    std::vector<Bytes> files;
    for (int i = 0; i < 100; ++i) {
      const Bytes good = any_jpeg(random, i % 25 == 0 ? 600 : 120);
      files.insert(files.end(), {damaged(random, good), good, damaged(random, good)});
    }
    INFO("seed " << seed);
    CHECK(check_against_libjpeg(batches, files, any_encoding(random)) > 100);
  }
}

TEST_CASE("JPEGs of all plain forms and sizes share a batch", "[jpeg]") {
  Batches batches;
  Random random(1);
  for (int round = 0; round < 6; ++round) {
    std::vector<Bytes> files(100);
    // Noise at quality 100 can be too slow to settle, but no file of up to 32 KiB is given up for that.
    for (Bytes& file : files) {
      while (file.empty() || file.size() > 32768) file = any_jpeg(random, round == 0 ? 600 : 60);
    }
    CHECK(check_against_libjpeg(batches, files, any_encoding(random)) == 100);
  }
}

TEST_CASE("damaged JPEGs leave their neighbours alone", "[jpeg]") {
  check_damaged_batches(0, 2);
}

TEST_CASE("10,000 damaged JPEGs get libjpeg's pixels or go to the host", "[jpeg][large]") {
  check_damaged_batches(100, 50);
}

TEST_CASE("large flat and noisy JPEGs settle", "[jpeg][large]") {
  Random random(1);
  const Payload busy = noise(random, image_layout(ElementType::u8, {4001, 3001}, 3));
  const Payload flat{busy.layout, Buffer(Bytes(busy.layout.bytes(), 255))};
  Batches batches;
  CHECK(check_against_libjpeg(batches,
                              {jpeg_of(flat, {}), jpeg_of(flat, {.factors = {1, 1, 1, 1}}),
                               jpeg_of(flat, {.has_own_codes = true}), jpeg_of(busy, {.quality = 100}),
                               jpeg_of(busy, {.restart_interval = 1})},
                              {}) == 5);
}

TEST_CASE("the real JPEGs get libjpeg's pixels and bytes", "[jpeg][large]") {
  Batches batches;
  std::vector<Bytes> files;
  for (auto& [path, bytes] : real_files("\xFF\xD8")) files.push_back(std::move(bytes));
  if (files.empty()) {
    WARN("skipped: there is no real test data");
    return;
  }
  CHECK(check_against_libjpeg(batches, files, {}) > std::ssize(files) / 2);
}

}  // namespace
}  // namespace warpline::test
