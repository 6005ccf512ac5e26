#pragma once

#include "kernels/png/adler.h"
#include "kernels/png/deflate_blocks.h"
#include "kernels/png/deflate_tokens.h"
#include "kernels/png/png_filter.h"

namespace warpline::math::png {

// These run in this order.
using Filtering = Stages<FilterRows>;
using Parsing = Stages<deflate::SumAdler, FindCandidates, ParsePieces, NumberEntries, JoinEntries>;
using Measuring = Stages<PlanBlocks, PlaceBlocks>;
using Emitting = Stages<EmitBlocks>;

}  // namespace warpline::math::png
