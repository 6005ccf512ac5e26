#pragma once

#include "ops/align/finding.h"
#include "ops/align/stars/star_list.h"

namespace warpline {

/// Aligns a picture's stars to the reference's. The agreement is the share of the brighter stars in the
/// overlap that have a partner.
Finding match_stars(const StarList& own, const StarList& theirs, const Standards& standards);

}  // namespace warpline
