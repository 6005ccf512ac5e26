#pragma once

#include "kernels/homography/fit_problem.h"

namespace warpline {

/// Runs all the stages of a fit, in the best instruction set of this CPU. Long rounds of the search are
/// shared among `threads`.
void fit_on_host(const math::FitProblem& problem, int threads);

}  // namespace warpline
