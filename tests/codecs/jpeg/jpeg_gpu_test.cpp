#include "tests/support/codec_batches.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/jpeg_stages.h"
#include "tests/support/real_files.h"

namespace warpline::test {
namespace {

CodecCheck<JpegScansPlan> jpeg_check() {
  return {Format::jpg, open_jpeg, jpeg_decoded_in_stages};
}

/// Each has `good` sound files, between twice as many damaged ones.
void check_damaged_jpegs(Bytes (*make)(Random&, int), unsigned first_seed, unsigned count, int good) {
  auto check = jpeg_check();
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
    Random random(seed);
    std::vector<Bytes> files;
    for (int i = 0; i < good; ++i) {
      const Bytes sound = make(random, i % 25 == 0 ? 600 : 120);
      files.insert(files.end(), {damaged(random, sound), sound, damaged(random, sound)});
    }
    INFO("seed " << seed);
    CHECK(check(files, any_encoding(random)) > good);
  }
}

TEST_CASE("JPEGs with any script of scans share a batch", "[jpeg]") {
  Random random(1);
  std::vector<Bytes> files(60);
  for (Bytes& file : files) file = any_jpeg_of_scans(random, one_of(random, {60, 60, 300}));
  CHECK(jpeg_check()(files) == 60);
}

TEST_CASE("JPEGs of all plain forms and sizes share a batch", "[jpeg]") {
  auto check = jpeg_check();
  Random random(1);
  for (int round = 0; round < 6; ++round) {
    std::vector<Bytes> files(100);
    // Noise at quality 100 can be too slow to settle, but no file of up to 32 KiB is given up for that.
    for (Bytes& file : files) {
      while (file.empty() || file.size() > 32768) file = any_jpeg(random, round == 0 ? 600 : 60);
    }
    CHECK(check(files, any_encoding(random)) == 100);
  }
}

TEST_CASE("damaged JPEGs leave their neighbours alone", "[jpeg]") {
  check_damaged_jpegs(any_jpeg, 0, 2, 100);
  check_damaged_jpegs(any_jpeg_of_scans, 0, 1, 40);
}

TEST_CASE("10,000 damaged JPEGs get libjpeg's pixels or go to the host", "[jpeg][large]") {
  check_damaged_jpegs(any_jpeg, 100, 50, 100);
}

TEST_CASE("10,000 damaged JPEGs of several scans get libjpeg's pixels or go to the host", "[jpeg][large]") {
  check_damaged_jpegs(any_jpeg_of_scans, 100, 50, 100);
}

TEST_CASE("large flat and noisy JPEGs settle", "[jpeg][large]") {
  Random random(1);
  const Payload busy = noise(random, image_layout(ElementType::u8, {4001, 3001}, 3));
  const Payload flat{busy.layout, Buffer(Bytes(busy.layout.bytes(), 255))};
  auto check = jpeg_check();
  CHECK(check({jpeg_of(flat, {}), jpeg_of(flat, {.factors = {1, 1, 1, 1}}),
               jpeg_of(flat, {.has_own_codes = true}), jpeg_of(busy, {.quality = 100}),
               jpeg_of(busy, {.restart_interval = 1}), jpeg_of(flat, {.is_progressive = true}),
               jpeg_of(busy, {.quality = 100, .is_progressive = true})},
              {}) == 7);
}

TEST_CASE("the real JPEGs get libjpeg's pixels and bytes", "[jpeg][large]") {
  auto check = jpeg_check();
  std::vector<Bytes> files;
  for (auto& [path, bytes] : real_files("\xFF\xD8")) files.push_back(std::move(bytes));
  if (files.empty()) return;
  CHECK(check(files, {}) > std::ssize(files) / 2);
}

}  // namespace
}  // namespace warpline::test
