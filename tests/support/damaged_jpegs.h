#pragma once

#include "tests/support/catch.h"
#include "tests/support/jpeg_stages.h"
#include "tests/support/pictures.h"

namespace warpline::test {

/// Damages files that `make(random)` gives. The stages may take one only if libjpeg gives the same pixels,
/// and must take over a tenth of them and leave over a thousand.
template <typename Make>
void check_damaged_jpegs(unsigned count, const Make& make) {
  unsigned taken = 0;
  unsigned left = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    Random random(seed);
    try {
      const OpenFile file = opened_jpeg(damaged(random, make(random)));
      const std::optional<Bytes> pixels = jpeg_decoded_in_stages(file);
      ++(pixels ? taken : left);
      INFO("seed " << seed);
      REQUIRE((!pixels || pixels == decoded_by_host(file)));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): libjpeg refused the headers
    }
  }
  CHECK(taken > count / 10);
  CHECK(left > 1000);
}

}  // namespace warpline::test
