#include "codecs/table/match_table.h"

#include <cmath>

#include "tests/support/catch.h"
#include "tests/support/pictures.h"
#include "warpline/error.h"

namespace warpline::test {

TEST_CASE("a mangled table gives rows of finite numbers, or an error") {
  const std::vector<std::string> seeds = {
      "title\n# note\nx1,y1,x2,y2,name\n1,2,3,4,\"a,\"\"b\"\n5.5,6e1,-7,+8,c\r\n9,1,2,3,d",
      "a;dst_x;dst_y;src_x;src_y\n1;1,5;2,5;3;4\n2;5;6,25;7;8\n", ",0,1,2,3\n0,1,2,3,5\n1,4,5,6,7\n",
      "```\n#1;1,234.5;2,345;3 456;4\n#b;5;6;7;8\nTotal;9;9;9;9\n```", "1 2\t3 4 # x\n5 6 7 8\n'9' 1 2 3\n"};
  const std::string letters = "\n\r\t ,;|\"'#%/.-+e019xyu(\xC2\xA0\xE2\x1A";
  Random random(1);
  int read = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text = seeds[random() % seeds.size()];
    for (int changes = between(random, 1, 6); changes > 0; --changes)
      text.replace(random() % (text.size() + 1), one_of(random, {0, 1, 1, 9}), random() % 3,
                   letters[random() % letters.size()]);
    // An allocation of its exact size, so that a sanitizer sees any read past the end.
    const std::vector<char> exact(text.begin(), text.end());
    try {
      const std::vector<double> values = read_match_table(
          {exact.data(), exact.size()},
          round % 4 == 0 ? std::vector<std::string>{"0", "y1", "2", "4"} : std::vector<std::string>());
      REQUIRE((values.size() % 4 == 0 &&
               std::ranges::all_of(values, [](double value) { return std::isfinite(value); })));
      ++read;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): any other exception fails the test
    }
  }
  CHECK(read > 1000);
}

}  // namespace warpline::test
