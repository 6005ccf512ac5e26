#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warpline {

/// Returns for each hash the place of the first one that differs from it in at most `bits` bits, which is its
/// own if no earlier one does. There must be fewer than 2^32.
std::vector<std::uint32_t> first_near_hashes(std::span<const std::uint64_t> hashes, int bits, int threads);

}  // namespace warpline
