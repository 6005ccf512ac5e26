#include "core/thread_pool.h"

#include <atomic>
#include <vector>

#include "tests/support/catch.h"

namespace warpline::test {

TEST_CASE("each share runs once, also within another share") {
  for (int round = 0; round < 50; ++round) {
    std::vector<int> runs(35);
    run_in_parallel(5, [&](int outer) { run_in_parallel(7, [&](int inner) { ++runs[outer * 7 + inner]; }); });
    CHECK(runs == std::vector(35, 1));
  }
}

TEST_CASE("a share's exception arrives once all the others have ended") {
  std::atomic<int> ended = 0;
  const auto work = [&](int share) {
    if (share == 3) throw std::bad_alloc();
    ++ended;
  };
  CHECK_THROWS_AS(run_in_parallel(6, work), std::bad_alloc);
  CHECK(ended == 5);
}

}  // namespace warpline::test
