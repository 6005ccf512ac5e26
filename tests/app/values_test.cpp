#include <cmath>

#include "core/escape.h"
#include "planning/batch_values.h"
#include "tests/support/catch.h"

namespace warpline::app {
namespace {

Color parse_color(std::string_view text) {
  return read_color({"background", text});
}

std::uint64_t parse_memory(std::string_view text) {
  return read_bytes({"memory", text});
}

}  // namespace

TEST_CASE("colours") {
  CHECK(parse_color("Black") == Color{0, 0, 0});
  for (const char* basic : {"black", "silver", "gray", "white", "maroon", "red", "purple", "fuchsia", "green",
                            "lime", "olive", "yellow", "navy", "blue", "teal", "aqua"}) {
    CHECK_NOTHROW(parse_color(basic));
  }
  CHECK(parse_color("teal") == Color{0, 128, 128});
  CHECK(parse_color("#f80") == Color{255, 136, 0});
  CHECK(parse_color("102030") == Color{16, 32, 48});
  CHECK(parse_color("#10203040") == Color{16, 32, 48, 64});
  CHECK(parse_color("1, 2, 3") == Color{1, 2, 3});
  CHECK(parse_color("114") == Color{.level = 114});
  CHECK(parse_color("65535") == Color{.level = 65535});
  CHECK(parse_color("-9999.5") == Color{.level = -9999.5});
  CHECK(std::isnan(parse_color("NaN").level.value_or(0)));
  for (const char* bad :
       {"", "#", "#12", "#12345", "#gggggg", "inf", "256,0,0", "1,2", "1,2,3,", "-1,0,0", "blurple"}) {
    CHECK_THROWS_AS(parse_color(bad), UsageError);
  }
}

TEST_CASE("memory sizes") {
  CHECK(parse_memory("1000") == 1000);
  CHECK(parse_memory("64m") == 64U << 20U);
  CHECK(parse_memory("1.5GiB") == 3U << 29U);
  CHECK(parse_memory("2KB") == 2048);
  for (const char* bad : {"", "0", "-1G", "G", "1X", "1iB", "1GG", "99999999999T"})
    CHECK_THROWS_AS(parse_memory(bad), UsageError);
}

TEST_CASE("names are escaped for JSON as Python does, and for terminals") {
  CHECK(json_string("a\"\\\n\xc3\xa9\xff") == "\"a\\\"\\\\\\u000a\xc3\xa9\\udcff\"");
  CHECK(json_string("\xed\xa0\x80\xc0\x80\xe2\x82") == R"("\udced\udca0\udc80\udcc0\udc80\udce2\udc82")");
  CHECK(printable("\x1b[2J\xc2\x9b\xc3\xa9\xff") == "\\x1b[2J\\x9b\xc3\xa9\\xff");
}

}  // namespace warpline::app
