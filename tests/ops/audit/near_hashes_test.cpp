#include "ops/audit/near_hashes.h"

#include <bit>
#include <random>

#include "tests/support/catch.h"

namespace warpline::test {

TEST_CASE("the index finds the same first near hash as a comparison of all pairs") {
  std::mt19937_64 random(5);
  // Half of them are a few bits away from an earlier one, so there are chains and clusters.
  std::vector<std::uint64_t> hashes = {random()};
  while (hashes.size() < 4000) {
    std::uint64_t hash = random() % 2 == 0 ? random() : hashes[random() % hashes.size()];
    for (auto flips = random() % 14; flips > 0; --flips) hash ^= std::uint64_t{1} << random() % 64;
    hashes.push_back(hash);
  }
  for (const int bits : {0, 1, 2, 3, 4, 6, 9, 10, 13, 20, 64}) {
    std::vector<std::uint32_t> expected(hashes.size());
    for (std::size_t i = 0; i < hashes.size(); ++i) {
      while (std::popcount(hashes[i] ^ hashes[expected[i]]) > bits) ++expected[i];
    }
    INFO(bits << " bits");
    CHECK(first_near_hashes(hashes, bits, 3) == expected);
  }
  CHECK(first_near_hashes({}, 5, 2).empty());
}

}  // namespace warpline::test
