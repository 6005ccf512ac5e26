#include "tests/support/catch.h"
#include "tests/support/damaged_jpegs.h"
#include "tests/support/jpeg_files.h"

namespace warpline::test {
namespace {

TEST_CASE("the stages decode any script of scans as libjpeg does") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    INFO("seed " << seed);
    REQUIRE(decodes_as_libjpeg(any_jpeg_of_scans(random, seed % 20 == 0 ? 400 : 70)));
  }
}

TEST_CASE("the stages take a progressive file of every size up to two MCUs") {
  Random random(1);
  for (int size = 0; size < 33 * 33; ++size) {
    const Payload picture = noise(random, image_layout(ElementType::u8, {size % 33 + 1, size / 33 + 1}, 3));
    JpegForm form = any_form(random);
    form.is_progressive = true;
    INFO(to_string(picture.layout.shape));
    REQUIRE(decodes_as_libjpeg(jpeg_of(picture, form)));
  }
}

TEST_CASE("the stages follow the longest runs of ended blocks") {
  const Layout layout = image_layout(ElementType::u8, {2048, 1100}, 1);
  Bytes flat(layout.bytes(), 200);
  flat.back() = 0;
  CHECK(decodes_as_libjpeg(jpeg_of({layout, Buffer(flat)}, {.is_progressive = true})));
}

TEST_CASE("a file whose scans lack some bits is left to libjpeg, which smooths it") {
  Random random(1);
  const Payload picture = noise(random, image_layout(ElementType::u8, {40, 30}, 1));
  JpegForm form{.script = {{1, {0}, 0, 0, 0, 0}, {1, {0}, 1, 63, 0, 1}, {1, {0}, 1, 63, 1, 0}}};
  CHECK(decodes_as_libjpeg(jpeg_of(picture, form)));
  form.script.pop_back();
  CHECK(!opened_jpeg(jpeg_of(picture, form)).action);
}

TEST_CASE(
    "the stages take a damaged file of several scans only if libjpeg gives the same pixels without a word") {
  check_damaged_jpegs(3000, [](Random& random) { return any_jpeg_of_scans(random, 70); });
}

}  // namespace
}  // namespace warpline::test
