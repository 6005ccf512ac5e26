#pragma once

#include <cstdint>

namespace warpline {

/// The filters have their codes in the PNG specification, section 9.2.
enum RowFilter : std::uint8_t { kUnfiltered = 0, kSub = 1, kUp = 2, kAverage = 3, kPaeth = 4 };

}  // namespace warpline
