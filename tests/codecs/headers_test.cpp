#include "codecs/metadata/exif.h"
#include "codecs/npy/npy_header.h"
#include "core/byte_order.h"
#include "tests/support/catch.h"
#include "warpline/error.h"

namespace warpline::test {

using namespace std::string_view_literals;

TEST_CASE("an npy header is read in any key order and quoting") {
  const NpyHeader header = parse_npy_header(R"({"shape": (3L,4L), "fortran_order":True,'descr':'>f8'})");
  CHECK(header.layout == Layout{ElementType::f64, {3, 4}});
  CHECK(header.big_endian);
  CHECK(header.fortran_order);
}

TEST_CASE("every cut of an npy header is refused") {
  const Layout layout{ElementType::u16, {5}};
  const std::string whole = format_npy_header(layout);
  CHECK(parse_npy_header(whole).layout == layout);
  for (std::size_t length = 0; length < whole.size(); ++length) {
    CHECK_THROWS_AS(parse_npy_header(whole.substr(0, length)), InputError);
  }
}

TEST_CASE("the EXIF orientation is read in both byte orders, and is 1 where the block is cut or wrong") {
  constexpr auto kBig = "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06"sv;
  CHECK(exif_orientation(as_bytes(kBig)) == 6);
  CHECK(exif_orientation(as_bytes("II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x08\0"sv)) == 8);
  CHECK(exif_orientation(as_bytes("II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x09\0"sv)) == 1);
  for (std::size_t length = 0; length < kBig.size(); ++length)
    CHECK(exif_orientation(as_bytes(kBig.substr(0, length))) == 1);
}

}  // namespace warpline::test
