#include "codecs/jpeg/jpeg_writer.h"
#include "tests/support/catch.h"
#include "tests/support/damaged_jpegs.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/real_files.h"

namespace warpline::test {
namespace {

bool encodes_as_libjpeg(const Payload& picture, const EncodeOptions& options) {
  return jpeg_encoded_in_stages(picture, options) == encode_jpeg(picture, options);
}

TEST_CASE("the stages decode every plain form as libjpeg does") {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    Random random(seed);
    INFO("seed " << seed);
    REQUIRE(decodes_as_libjpeg(any_jpeg(random, seed % 20 == 0 ? 500 : 70)));
  }
}

TEST_CASE("a box of a JPEG has the pixels and the verdict of the whole, from libjpeg and from the stages") {
  int compared = 0;
  int refused = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    Random random(seed);
    INFO("seed " << seed);
    const bool is_damaged = seed % 3 == 0;
    const Bytes sound = any_jpeg(random, 100);
    const Buffer bytes(is_damaged ? damaged(random, sound) : sound);
    std::unique_ptr<Decoder> decoder;
    try {
      decoder = open_jpeg(bytes);
    } catch (const InputError&) {
      continue;
    }
    const Layout layout = decoder->header().layout;
    const Pictures all = pictures_of(layout);
    if (all.pixels() > 1'000'000) continue;
    Box box{between(random, 0, static_cast<int>(all.width) - 1),
            between(random, 0, static_cast<int>(all.height) - 1)};
    box.size = {between(random, 1, static_cast<int>(all.width - box.left)),
                between(random, 1, static_cast<int>(all.height - box.top))};
    if (!decoder->crop(box)) continue;

    const std::optional<Bytes> whole = decoded_by_host({open_jpeg, layout, bytes});
    std::optional<Bytes> expected = whole ? std::optional(Bytes()) : std::nullopt;
    for (std::int64_t y = box.top; whole && y < box.top + box.size.height; ++y) {
      const auto row = whole->begin() + (y * all.width + box.left) * all.channels;
      expected->insert(expected->end(), row, row + box.size.width * all.channels);
    }
    const Layout part = decoder->header().layout;
    const std::shared_ptr<const DecodeAction> action = decoder->decode_action();
    const auto staged = action ? jpeg_decoded_in_stages({open_jpeg, part, bytes, action}) : std::nullopt;
    REQUIRE((staged == expected || (is_damaged && !staged)));
    REQUIRE(decoded_by_host(*decoder) == expected);
    ++(whole ? compared : refused);
  }
  CHECK(compared > 1000);
  CHECK(refused > 100);
}

TEST_CASE("the stages encode as libjpeg does") {
  const Bytes profile(70000, 7);
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    EncodeOptions options = any_encoding(random);
    if (seed % 50 == 0) options.profile = profile;
    INFO("seed " << seed);
    REQUIRE(encodes_as_libjpeg(any_picture(random, seed % 20 == 0 ? 400 : 70), options));
  }
}

TEST_CASE("the stages take every size up to two MCUs") {
  Random random(1);
  for (int size = 0; size < 33 * 33; ++size) {
    const Payload picture = noise(random, image_layout(ElementType::u8, {size % 33 + 1, size / 33 + 1}, 3));
    INFO(to_string(picture.layout.shape));
    REQUIRE(decodes_as_libjpeg(jpeg_of(picture, any_form(random))));
    REQUIRE(encodes_as_libjpeg(picture, any_encoding(random)));
  }
}

TEST_CASE("the stages pass over padding before markers, and bytes after the end") {
  Random random(1);
  const Bytes plain =
      jpeg_of(noise(random, image_layout(ElementType::u8, {200, 200}, 3)), {.restart_interval = 2});
  const std::size_t scan_offset = read_jpeg_coding(Buffer(plain)).scan_offset;
  Bytes padded;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const bool is_marker = i >= scan_offset && plain[i] == 0xFF && plain[i + 1] != 0;
    padded.insert(padded.end(), is_marker ? between(random, 1, 40) : 1, plain[i]);
  }
  padded.insert(padded.end(), plain.begin(), plain.end());
  CHECK(decodes_as_libjpeg(padded));
}

TEST_CASE("the stages settle on flat pictures") {
  const Layout layout = image_layout(ElementType::u8, {1920, 1080}, 3);
  const Payload flat{layout, Buffer(Bytes(layout.bytes(), 200))};
  CHECK(decodes_as_libjpeg(jpeg_of(flat, {})));
  CHECK(decodes_as_libjpeg(jpeg_of(flat, {.factors = {1, 1, 1, 1}})));
  CHECK(decodes_as_libjpeg(jpeg_of(flat, {.has_own_codes = true})));
}

TEST_CASE("the stages give a large repeating pattern to the host") {
  const Layout layout = image_layout(ElementType::u8, {1920, 1080}, 3);
  Bytes stripes(layout.bytes());
  for (std::size_t i = 0; i < stripes.size(); ++i) stripes[i] = i / 12 % 2 == 0 ? 0 : 255;
  CHECK(!jpeg_decoded_in_stages(opened_jpeg(jpeg_of({layout, Buffer(stripes)}, {}))));
}

TEST_CASE("the stages take a frame that leaves out the standard codes") {
  Random random(1);
  Bytes file = jpeg_of(noise(random, image_layout(ElementType::u8, {40, 30}, 3)), {});
  int dropped = 0;
  for (std::size_t at = 2; file[at + 1] != 0xDA; at += 2 + 256 * file[at + 2] + file[at + 3]) {
    if (file[at + 1] != 0xC4) continue;
    file[at + 1] = JPEG_COM;
    ++dropped;
  }
  CHECK(dropped == 4);
  CHECK(decodes_as_libjpeg(file));
}

TEST_CASE("the stages take a damaged file only if libjpeg gives the same pixels without a word") {
  check_damaged_jpegs(4000, [](Random& random) { return any_jpeg(random, 90); });
}

TEST_CASE("the stages agree with libjpeg on the real files") {
  const auto files = real_files("\xFF\xD8");
  if (files.empty()) return;
  Random random(1);
  int taken = 0;
  for (const auto& [path, bytes] : files) {
    INFO(path);
    try {
      const OpenFile file = opened_jpeg(bytes);
      const std::optional<Bytes> pixels = file.action ? decoded_by_host(file) : std::nullopt;
      CHECK((jpeg_decoded_in_stages(file) == pixels));
      if (!pixels) continue;
      CHECK(encodes_as_libjpeg({file.layout, Buffer(*pixels)}, any_encoding(random)));
      ++taken;
    } catch (const InputError& error) {
      CHECK(error.code() == ErrorCode::unsupported);
    }
  }
  CHECK(taken > std::ssize(files) / 2);
}

}  // namespace
}  // namespace warpline::test
