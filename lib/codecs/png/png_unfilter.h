#pragma once

#include <cstddef>
#include <cstdint>

namespace warpline {

/// Rows that follow one another in memory, each behind the code of its filter, which must be a `RowFilter`.
struct FilteredRows {
  /// The first byte after the first row's code. The row before it must be there, and unfiltered.
  std::uint8_t* first;
  std::int64_t count;
  /// The bytes of a row, without its code.
  std::ptrdiff_t length;
  /// This is 1, 2, 3, 4, 6 or 8. It is 1 where several pixels share a byte.
  int pixel_bytes;

  std::uint8_t* row(std::int64_t number) const { return first + number * (length + 1); }
  std::uint8_t filter(std::int64_t number) const { return row(number)[-1]; }
};

/// Unfilters the first few rows in place, and returns how many. They are few enough to be in the cache still.
std::int64_t unfilter_some(const FilteredRows& rows);

}  // namespace warpline
