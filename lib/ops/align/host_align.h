#pragma once

#include "kernels/align/align.h"

namespace warpline {

/// Matches the features, fits a matrix to them and refines it, in the best instruction set of this CPU. The
/// result does not depend on `threads`.
void align_on_host(const math::AlignProblem& problem, int threads);

}  // namespace warpline
