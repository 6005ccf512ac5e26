#include "codecs/png/png_plain.h"

#include "codecs/png/png_unfilter.h"
#include "tests/support/catch.h"
#include "tests/support/png_streams.h"
#include "tests/support/real_files.h"

namespace warpline::test {
namespace {

TEST_CASE("a plain PNG of any form, size and filters has libpng's samples") {
  Random random(1);
  for (int round = 0; round < 1500; ++round) {
    PlainPng form = kPngForms.at(round % kPngForms.size());
    form.size = {between(random, 1, one_of(random, {3, 40, 300})),
                 between(random, 1, one_of(random, {3, 50}))};
    const Buffer stream = zlib_stream_of(any_filtered_rows(random, form), one_of(random, {0, 1}));
    const Bytes file = png_file(form, stream.view(), one_of(random, {7, 8192, 1 << 20}));
    CAPTURE(round);
    const std::optional<Bytes> ours = read_plainly(form, file);
    REQUIRE(ours.has_value());
    REQUIRE((ours == read_by_libpng(form, file)));
  }
}

TEST_CASE("the Paeth filter is undone as the specification says for all three neighbours") {
  constexpr std::size_t kLength = 2 * 256 * 256;
  for (int corner = 0; corner < 256; ++corner) {
    // Each pair of columns has the corner and the byte above in one row, and the left byte in the next.
    Bytes rows(2 * kLength + 1);
    Bytes expected(kLength);
    std::uint8_t* const above = rows.data();
    std::uint8_t* const here = &rows[kLength + 1];
    here[-1] = kPaeth;
    for (std::size_t x = 0; x < kLength; ++x) {
      above[x] = x % 2 == 0 ? corner : x / 2 / 256;
      expected[x] = x / 2;
      const int a = x > 0 ? expected[x - 1] : 0;
      const int b = above[x];
      const int c = x > 0 ? above[x - 1] : 0;
      const int from_a = std::abs(b - c);
      const int from_b = std::abs(a - c);
      const int from_c = std::abs(a + b - 2 * c);
      here[x] = expected[x] - (from_a <= from_b && from_a <= from_c ? a : from_b <= from_c ? b : c);
    }
    REQUIRE(unfilter_some({here, 1, kLength, 1}) == 1);
    REQUIRE(std::equal(expected.begin(), expected.end(), here));
  }
}

TEST_CASE("irregular pixel data in a PNG is left to libpng") {
  Random random(2);
  const PlainPng form{{20, 20}, 3, 8, false};
  const Bytes rows = any_filtered_rows(random, form);
  const auto is_taken = [&](ByteView stream) {
    return read_plainly(form, png_file(form, stream, 100)).has_value();
  };
  const auto changed = [](Bytes bytes, std::size_t at, std::uint8_t bits) {
    bytes.at(at) ^= bits;
    return bytes;
  };
  const auto resized = [](Bytes bytes, int more) {
    bytes.resize(bytes.size() + more);
    return bytes;
  };
  const Bytes stream = copy_of(zlib_stream_of(rows, 6).view());
  CHECK(is_taken(stream));
  for (const int more : {-1, 1}) {
    CHECK_FALSE(is_taken(zlib_stream_of(resized(rows, more), 6).view()));
    CHECK_FALSE(is_taken(resized(stream, more)));
  }
  CHECK_FALSE(is_taken(zlib_stream_of(changed(rows, 19 * (form.row_bytes() + 1), 8), 6).view()));
  CHECK_FALSE(is_taken(changed(stream, stream.size() - 1, 1)));
  const Bytes file = png_file(form, stream, 100);
  constexpr std::size_t kEndChunkBytes = 12;
  CHECK_FALSE(read_plainly(form, changed(file, file.size() - kEndChunkBytes - 1, 1)).has_value());
}

TEST_CASE("real PNGs that are not interlaced are read plainly, with libpng's samples") {
  for (const auto& [path, file] : real_files(kPngSignature)) {
    const auto field = [&file = file](std::size_t offset, std::size_t width) {
      return static_cast<int>(read_number(file, 16 + offset, width, std::endian::big).value_or(0));
    };
    if (field(12, 1) != PNG_INTERLACE_NONE) continue;
    const bool is_indexed = field(9, 1) == PNG_COLOR_TYPE_PALETTE;
    const int channels = is_indexed ? 1 : 1 + (field(9, 1) & 2) + field(9, 1) / 4;
    const PlainPng form{{field(0, 4), field(4, 4)}, channels, field(8, 1), is_indexed};
    CAPTURE(path);
    const std::optional<Bytes> ours = read_plainly(form, file);
    CHECK(ours.has_value());
    CHECK((ours == read_by_libpng(form, file)));
  }
}

}  // namespace
}  // namespace warpline::test
