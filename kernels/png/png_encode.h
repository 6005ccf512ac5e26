#pragma once

#include "kernels/png/adler.h"
#include "kernels/png/deflate_blocks.h"
#include "kernels/png/deflate_tokens.h"
#include "kernels/png/png_filter.h"

namespace warpline::math::png {

// These run in this order. The host sums the checksum with libdeflate instead of `Summing`.
using Filtering = Stages<FilterRows>;
using Summing = Stages<deflate::SumAdler>;
using Measuring = Stages<FindCandidates, ParsePieces, NumberEntries, JoinEntries, PlanBlocks, PlaceBlocks>;
using Emitting = Stages<EmitBlocks>;

}  // namespace warpline::math::png
