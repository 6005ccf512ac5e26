#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "codecs/table/box_table.h"
#include "codecs/table/match_table.h"
#include "core/error.h"

// A table is refused, or gives whole matches of finite numbers, and some boxes.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using Columns = std::vector<std::string>;
  for (const Columns& columns : {Columns(), Columns{"2", "3", "4", "5"}, Columns{"x1", "y1", "x2", "y2"}}) {
    try {
      const auto values = warpline::read_match_table({reinterpret_cast<const char*>(data), size}, columns);
      if (values.size() % 4 != 0 ||
          !std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
        std::abort();
    } catch (const warpline::InputError&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  try {
    const warpline::BoxTable table({reinterpret_cast<const char*>(data), size}, Columns{"/in/"});
    if (table.files().empty()) std::abort();
  } catch (const warpline::InputError&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
