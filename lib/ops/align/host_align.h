#pragma once

#include "kernels/align/align.h"

namespace warpline {

/// From the features to the alignment, in the best instruction set of this CPU. The result does not depend on
/// `threads`.
void align_on_host(const math::AlignProblem& problem, int threads);

}  // namespace warpline
