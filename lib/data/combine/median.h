#pragma once

#include "ops/combine/reduction.h"

namespace warpline {

/// Keeps the layers in memory up to `memory_bytes`, and beyond that in a temporary file. It then works
/// through them in tiles. Of an even number of values it takes the mean of the middle two.
std::unique_ptr<Reduction> make_median(const Layout& canvas, std::size_t memory_bytes);

}  // namespace warpline
