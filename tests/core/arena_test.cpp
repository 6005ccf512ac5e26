#include "core/arena.h"

#include "tests/support/catch.h"
#include "tests/support/pictures.h"

namespace warpline::test {

TEST_CASE("an arena's live buffers never overlap, and freed neighbours merge") {
  Arena arena({});
  Random random(1);
  std::vector<Buffer> live(20);
  for (int round = 0; round < 1000; ++round) {
    Buffer& slot = live[random() % live.size()];
    slot = arena.allocate(between(random, 1, 100000));
    for (const Buffer& other : live) {
      if (&other == &slot || other.size() == 0) continue;
      REQUIRE((other.data() + other.size() <= slot.data() || slot.data() + slot.size() <= other.data()));
    }
  }
  live.clear();
  const std::size_t mapped = arena.mapped_bytes();
  CHECK(arena.allocate(mapped).size() == mapped);
  CHECK(arena.mapped_bytes() == mapped);
}

TEST_CASE("an arena's spare blocks serve requests of any other size before it grows") {
  Arena arena({});
  for (std::size_t bytes = 1; bytes <= 4 * kMiB; bytes += bytes / 20 + 1) {
    const Buffer buffer = arena.allocate(bytes);
    buffer.data()[bytes - 1] = 1;
    REQUIRE(arena.mapped_bytes() == 4 * kMiB);
  }
}

TEST_CASE("an arena lets go of chunks that ever larger requests have outgrown") {
  int pinned = 0;
  {
    Arena arena({.on_map = [&](Arena::Chunk) { ++pinned; }, .on_unmap = [&](Arena::Chunk) { --pinned; }});
    for (std::size_t megabytes = 1; megabytes <= 100; ++megabytes) arena.allocate(megabytes * kMiB);
    CHECK(arena.mapped_bytes() <= 200 * kMiB);
    CHECK(pinned > 0);
  }
  CHECK(pinned == 0);
}

TEST_CASE("an arena reports a request that cannot be mapped") {
  Arena arena({});
  CHECK_THROWS_AS(arena.allocate(std::size_t{1} << 55U), std::bad_alloc);
  CHECK(arena.mapped_bytes() == 0);
}

}  // namespace warpline::test
