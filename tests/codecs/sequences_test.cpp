#include <atomic>
#include <cmath>
#include <random>
#include <thread>

#include "codecs/formats.h"
#include "codecs/source.h"
#include "core/byte_order.h"
#include "tests/support/catch.h"
#include "warpline/error.h"

namespace warpline::test {
namespace {

struct MemorySink final : ByteSink {
  void append(ByteView more) override {
    REQUIRE(!is_rewritten);
    warpline::append(bytes, more);
  }
  void rewrite_start(ByteView start) override {
    REQUIRE(start.size() <= std::min(kMostRewritten, bytes.size()));
    std::ranges::copy(start, bytes.begin());
    is_rewritten = true;
  }

  Bytes bytes;
  bool is_rewritten = false;
};

std::vector<Payload> noisy_frames(const Layout& layout, int count) {
  std::mt19937 random(count);
  std::vector<Payload> frames;
  for (int number = 0; number < count; ++number) {
    Bytes pixels(layout.bytes());
    std::ranges::generate(pixels, [&] { return static_cast<std::uint8_t>(random()); });
    frames.push_back({layout, Buffer(std::move(pixels))});
  }
  return frames;
}

/// Frame n is shown for n + 1 times the options' time.
Bytes sequence_file(SequenceOpener open, Sequence sequence, const std::vector<Payload>& frames,
                    const EncodeOptions& options = {.lossless = true}, std::uint64_t pixel_bytes = 0) {
  sequence.count = std::ssize(frames);
  const std::unique_ptr<SequenceEncoder> encoder = open(sequence, pixel_bytes);
  MemorySink file;
  EncodeOptions timed = options;
  for (const Payload& frame : frames) {
    encoder->write(encoder->encode(frame, timed), file);
    timed.milliseconds += options.milliseconds;
  }
  return file.bytes;
}

Source::Loaded loaded_from(Bytes file) {
  return Source(InputFile(Buffer(std::move(file)))).load(heap());
}

bool frame_is(const Decoder& file, std::int64_t number, const Payload& expected) {
  const std::unique_ptr<Decoder> frame = file.open_frame(number);
  Bytes pixels(frame->header().layout.bytes());
  frame->decode(all_rows(frame->header().layout), pixels.data());
  return frame->header().layout == expected.layout && std::ranges::equal(pixels, expected.data.view());
}

}  // namespace

TEST_CASE("an animation keeps its frames, equal ones too, with their times and its plays") {
  const Format format = GENERATE(Format::png, Format::webp);
  std::vector<Payload> frames = noisy_frames(image_layout(ElementType::u8, {7, 5}, GENERATE(3, 4)), 4);
  frames[2] = frames[1];
  const Source::Loaded loaded = loaded_from(sequence_file(facts_of(format).open_animation, {.plays = 3},
                                                          frames, {.lossless = true, .milliseconds = 17}));
  const Sequence sequence = loaded.decoder->sequence();
  CHECK(sequence.kind == Sequence::Kind::animation);
  CHECK(sequence.plays == 3);
  REQUIRE(sequence.count == 4);
  for (const int number : {2, 0, 3, 1, 1, 3}) {
    CHECK(frame_is(*loaded.decoder, number, frames[number]));
    CHECK(loaded.decoder->open_frame(number)->header().milliseconds == 17 * (number + 1));
  }
  CHECK(frame_is(*loaded.reopen(), 1, frames[1]));
}

TEST_CASE("an animated PNG stores every time that a GIF or a WebP of up to a minute has") {
  const std::vector<Payload> frames = noisy_frames(image_layout(ElementType::u16, {1, 1}, 1), 600);
  const double step = GENERATE(0.0, 1.0, 109.0, 1090.0, 1000.0 / 30);
  const Source::Loaded loaded =
      loaded_from(sequence_file(facts_of(Format::png).open_animation, {}, frames, {.milliseconds = step}));
  for (int number = 0; number < 600; ++number)
    REQUIRE(std::abs(loaded.decoder->open_frame(number)->header().milliseconds - step * (number + 1)) < 1e-6);
}

TEST_CASE("frames may be decoded on several threads at once") {
  const FormatFacts& format = facts_of(GENERATE(Format::png, Format::webp, Format::tiff));
  const std::vector<Payload> frames = noisy_frames(image_layout(ElementType::u8, {9, 4}, 3), 300);
  const Source::Loaded loaded = loaded_from(
      sequence_file(format.open_pages != nullptr ? format.open_pages : format.open_animation, {}, frames));
  std::atomic<int> next = 0;
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int number = next++; number < 300; number = next++)
        right += frame_is(*loaded.decoder, number, frames[number]) ? 1 : 0;
    });
  }
  threads.clear();
  CHECK(right == 300);
}

TEST_CASE("frames that differ in size make no animation") {
  std::vector<Payload> frames = noisy_frames(image_layout(ElementType::u8, {7, 5}, 3), 2);
  frames[1].layout = image_layout(ElementType::u8, {5, 7}, 3);
  CHECK_THROWS_AS(sequence_file(facts_of(GENERATE(Format::png, Format::webp)).open_animation, {}, frames),
                  InputError);
}

TEST_CASE("pages may differ in every way, in a classic TIFF and in a BigTIFF") {
  const bool is_big = GENERATE(false, true);
  Layout bands = image_layout(ElementType::u16, {300, 201}, 7);
  bands.extra_bands = 6;
  std::vector<Payload> pages;
  for (const Layout& layout :
       {image_layout(ElementType::u8, {3, 3}, 1), bands, image_layout(ElementType::u8, {601, 600}, 4)})
    pages.push_back(noisy_frames(layout, 1).front());
  const Bytes file = sequence_file(facts_of(Format::tiff).open_pages, {}, pages,
                                   {.compression = GENERATE(Compression::none, Compression::deflate)},
                                   is_big ? std::uint64_t{1} << 32U : 0);
  CHECK(file[2] == (is_big ? 43 : 42));
  CHECK(Source(InputFile(Buffer(file))).bytes_to_load() == 0);
  const Source::Loaded loaded = loaded_from(file);
  REQUIRE(loaded.decoder->sequence().count == 3);
  for (const int number : {2, 1, 0}) CHECK(frame_is(*loaded.decoder, number, pages[number]));
}

TEST_CASE("an ImageJ stack has its pixels in a row, and keeps what is still true of its description") {
  const std::vector<Payload> pages = noisy_frames(image_layout(ElementType::u8, {3, 5}, 1), 3);
  const Sequence stack{.imagej = "ImageJ=1.54\nimages=3\nslices=3\nunit=um\nmax=4095\nxorigin=4\nspacing=2\n",
                       .imagej_type = ElementType::u16};
  const Bytes file =
      sequence_file(facts_of(Format::tiff).open_pages, stack, pages,
                    {.annotations = {.resolution = Resolution{50800, 101600}}}, GENERATE(0ULL, 1ULL << 32U));
  Bytes row;
  for (const Payload& page : pages) append(row, page.data.view());
  CHECK(as_text(file).find(as_text(row)) != std::string_view::npos);
  const Source::Loaded loaded = loaded_from(file);
  CHECK(loaded.decoder->sequence().imagej == "ImageJ=1.54\nimages=3\nslices=3\nunit=um\nspacing=2\n");
  CHECK(frame_is(*loaded.decoder, 2, pages[2]));
  CHECK(loaded.decoder->open_frame(2)->header().annotations.resolution.value_or(Resolution()).y == 101600);
}

TEST_CASE("no cut of a file with several frames passes for a whole one with fewer") {
  const FormatFacts& format = facts_of(GENERATE(Format::png, Format::webp, Format::tiff));
  const std::vector<Payload> frames = noisy_frames(image_layout(ElementType::u8, {4, 4}, 3), 3);
  const Bytes file =
      sequence_file(format.open_pages != nullptr ? format.open_pages : format.open_animation, {}, frames);
  std::size_t refused = 0;
  for (std::size_t length = 0; length < file.size(); ++length) {
    try {
      const Source::Loaded loaded = loaded_from(copy_of(ByteView(file).first(length)));
      const std::int64_t count = loaded.decoder->sequence().count;
      REQUIRE(count > 1);
      int right = 0;
      for (int number = 0; number < count; ++number)
        right += frame_is(*loaded.decoder, number, frames[number]) ? 1 : 0;
      REQUIRE(right == 3);
    } catch (const InputError&) {
      ++refused;
    }
  }
  // A PNG has all its pixels without its end marker.
  CHECK(refused == file.size() - (format.format == Format::png ? 12 : 0));
}

}  // namespace warpline::test
