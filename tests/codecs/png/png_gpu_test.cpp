#include "tests/support/codec_batches.h"
#include "tests/support/png_stages.h"
#include "tests/support/png_streams.h"
#include "tests/support/real_files.h"

namespace warpline::test {
namespace {

CodecCheck<PngDecodePlan> png_check() {
  return {Format::png, open_png, png_decoded_in_stages};
}

/// Each has `good` sound files, between twice as many damaged ones.
void check_damaged_pngs(unsigned first_seed, unsigned count, int good) {
  auto check = png_check();
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
    Random random(seed);
    std::vector<Bytes> files;
    for (int i = 0; i < good; ++i) {
      const PngParts png = any_png(random, i % 25 == 0 ? 400 : 80);
      files.insert(files.end(), {damaged_png(random, png), png.file(), damaged_png(random, png)});
    }
    INFO("seed " << seed);
    CHECK(check(files) >= good);
  }
}

TEST_CASE("PNGs of all plain forms and sizes share a batch", "[png]") {
  Random random(1);
  std::vector<Bytes> files;
  for (int i = 0; i < 40; ++i) {
    const int side = i % 10 == 0 ? 300 : 60;
    files.push_back(any_png(random, side).file());
    files.push_back(facts_of(Format::png).encode(any_png_picture(random, side), {}));
  }
  CHECK(png_check()(files) == 80);
}

TEST_CASE("indices are encoded as on the host", "[png]") {
  Random random(1);
  EncodeOptions options;
  options.annotations.palette = std::make_shared<Palette>(Palette{std::vector<Palette::Entry>(256)});
  const Payload indices{image_layout(ElementType::u8, {400, 300}, 1),
                        Buffer(any_compressible_bytes(random, 120'000))};
  CHECK(png_check()({facts_of(Format::png).encode(indices, {})}, options) == 1);
}

TEST_CASE("damaged PNGs leave their neighbours alone", "[png]") {
  check_damaged_pngs(0, 1, 50);
}

TEST_CASE("10,000 damaged PNGs get the host's pixels or go to the host", "[png][large]") {
  check_damaged_pngs(100, 50, 100);
}

TEST_CASE("large flat and noisy PNGs are decoded and encoded", "[png][large]") {
  Random random(1);
  const Payload busy = noise(random, image_layout(ElementType::u16, {4001, 1501}, 3));
  const Payload flat{busy.layout, Buffer(Bytes(busy.layout.bytes(), 255))};
  const Encoder encode = facts_of(Format::png).encode;
  CHECK(png_check()({encode(busy, {}), encode(flat, {})}) == 2);
}

TEST_CASE("the real PNGs get the host's pixels and bytes", "[png][large]") {
  std::vector<Bytes> files;
  for (auto& [path, bytes] : real_files(kPngSignature)) files.push_back(std::move(bytes));
  CHECK(2 * png_check()(files) >= std::ssize(files));
}

}  // namespace
}  // namespace warpline::test
