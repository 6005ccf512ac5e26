#include "tests/support/png_stages.h"

#include "codecs/png/png_writer.h"
#include "tests/support/catch.h"
#include "tests/support/png_streams.h"
#include "tests/support/real_files.h"

namespace warpline::test {
namespace {

bool is_decoded_as_by_libpng(const PngParts& png) {
  const OpenFile file = opened_png(png.file());
  const std::optional<Bytes> pixels = png_decoded_in_stages(file);
  // libpng is asked for a palette's indices, which the host's decoder expands.
  return pixels &&
         pixels == (png.form.is_indexed ? decoded_by_host(file) : read_by_libpng(png.form, file.data.view()));
}

/// Returns the size of the stream, once libpng has read the picture back from it.
std::size_t checked_stream_size(const Payload& picture, bool is_indexed = false) {
  const Buffer stream = png_stream_of(picture, is_indexed);
  REQUIRE((copy_of(stream.view()) == png_stream_in_stages(picture, is_indexed)));
  const Pictures shape = pictures_of(picture.layout);
  const PlainPng form{shape.size(), shape.channels, 8 * static_cast<int>(size_of(picture.layout.type)),
                      false};
  const Bytes file = png_file(form, stream.view(), kMiB);
  REQUIRE((read_by_libpng(form, file) == copy_of(picture.data.view())));
  REQUIRE((read_plainly(form, file) == copy_of(picture.data.view())));
  return stream.size();
}

Payload one_row(Bytes bytes) {
  const Layout layout = image_layout(ElementType::u8, {std::ssize(bytes), 1}, 1);
  return {layout, Buffer(std::move(bytes))};
}

TEST_CASE("the stages decode PNGs of every form, filter and kind of stream as libpng does") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    INFO("seed " << seed);
    REQUIRE(is_decoded_as_by_libpng(any_png(random, seed % 20 == 0 ? 400 : 60)));
  }
}

TEST_CASE("the stages inflate a flat picture, whose tokens never synchronise") {
  const PlainPng form{{1920, 400}, 3, 8, false};
  const Bytes rows(form.inflated_bytes());
  CHECK(is_decoded_as_by_libpng({form, copy_of(zlib_stream_of(rows, 6).view()), kMiB}));
}

TEST_CASE("the stages leave to the host what it does sooner") {
  const PlainPng thread{{1, 100'000}, 1, 8, false};
  CHECK(!opened_png(png_file(thread, zlib_stream_of(Bytes(thread.inflated_bytes()), 1).view(), kMiB)).action);

  const PlainPng form{{10, 10}, 1, 8, false};
  PngParts png{form, copy_of(zlib_stream_of(Bytes(form.inflated_bytes()), 0).view()), kMiB};
  const Bytes empty_block = {0, 0, 0, 255, 255};
  for (int blocks = 0; blocks < 1000; ++blocks)
    png.stream.insert(png.stream.begin() + 2, empty_block.begin(), empty_block.end());
  const OpenFile file = opened_png(png.file());
  CHECK((file.action && decoded_by_host(file) && !png_decoded_in_stages(file)));
}

TEST_CASE("the stages take a damaged PNG only if the host gives the same pixels") {
  int taken = 0;
  int left = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Random random(seed);
    const OpenFile file = opened_png(damaged_png(random, any_png(random, 50)));
    const std::optional<Bytes> pixels = png_decoded_in_stages(file);
    ++(pixels ? taken : left);
    INFO("seed " << seed);
    REQUIRE((!pixels || pixels == decoded_by_host(file)));
  }
  CHECK(taken > 100);
  CHECK(left > 1500);
}

TEST_CASE("the serial part of a decoder leaves the same arrays as a program of its own") {
  Random random(1);
  const OpenFile file = opened_png(any_png(random, 100).file());
  const auto& action = dynamic_cast<const PngDecodeAction&>(*file.action);
  const std::shared_ptr<const SerialStage> stage = action.serial_part();
  const std::vector<Payload> kept = stage->program.run(stage->input, dirty_memory());
  PngDecodePlan::Item item = item_in(action.plan(), kept.at(0).data.data());
  Bytes pixels(file.layout.bytes());
  int is_irregular = 0;
  item.pixels = pixels.data();
  item.is_irregular = &is_irregular;
  TestRunner runner;
  PngDecodePlan::run_parallel_part(runner, std::span(&item, 1));
  CHECK(is_irregular == 0);
  CHECK((pixels == decoded_by_host(file)));
}

TEST_CASE("a PNG's stream holds the picture, and does not depend on how the work is shared") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    Random random(seed);
    INFO("seed " << seed);
    checked_stream_size(any_png_picture(random, seed % 20 == 0 ? 400 : 60), seed % 5 == 0);
  }
}

TEST_CASE("a PNG's stream copies from the end of its window and no farther") {
  Random random(2);
  for (const std::size_t period : {32768, 32769}) {
    Bytes bytes(4 * period);
    for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = at < period ? random() : bytes[at - period];
    CHECK((checked_stream_size(one_row(bytes), true) < 3 * period) == (period == 32768));
  }
}

TEST_CASE("a Huffman code of very uneven counts is complete, and within its limit") {
  // Fibonacci's numbers make Huffman's tree a chain.
  std::vector<int> counts = {1, 2};
  while (counts.size() < 25) counts.push_back(counts.back() + counts[counts.size() - 2]);
  for (const int longest : {7, 15}) {
    std::vector<math::png::BitString> words(counts.size());
    math::png::HuffmanBuilder builder;
    builder.build(BackwardTeam(), counts.data(), std::ssize(counts), longest, words.data());
    int space = 0;
    for (const math::png::BitString word : words) {
      REQUIRE((word.count() > 0 && word.count() <= longest));
      space += 1 << (longest - word.count());
    }
    CHECK(space == 1 << longest);
  }
}

TEST_CASE("the stages agree with the host on the real PNGs, and encode them without loss") {
  const auto files = real_files(kPngSignature);
  int taken = 0;
  for (const auto& [path, bytes] : files) {
    INFO(path);
    const OpenFile file = opened_png(bytes);
    if (!file.action) continue;
    const std::optional<Bytes> pixels = decoded_by_host(file);
    CHECK((png_decoded_in_stages(file) == pixels));
    if (!pixels) continue;
    checked_stream_size({file.layout, Buffer(*pixels)});
    ++taken;
  }
  CHECK(2 * taken >= std::ssize(files));
}

}  // namespace
}  // namespace warpline::test
