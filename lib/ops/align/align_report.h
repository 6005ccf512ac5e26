#pragma once

#include "graph/named.h"
#include "ops/align/aligner.h"

namespace warpline {

/// Returns the fit without its mask.
HomographyFit fit_of(const AlignResult& result);

/// Reads the fit from the values that an AlignStep observes. It has a mask if the step observes one.
HomographyFit read_alignment(const Named<Payload>& observed);

/// Returns the error of an input whose fit is not reliable.
InputError failure_of(const HomographyFit& fit);

}  // namespace warpline
