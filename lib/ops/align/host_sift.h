#pragma once

#include "kernels/align/sift_points.h"

namespace warpline {

// Both run in the best instruction set of this CPU. Their results do not depend on `threads`.
void find_features_on_host(const math::SiftProblem& problem, int threads);
void blur_on_host(const math::Blur& blur, int threads);

}  // namespace warpline
