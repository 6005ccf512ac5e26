#pragma once

#include <memory>

#include "graph/step.h"

// A sample's parameters for these steps are `Draws`.

namespace warpline {

// Both throw UsageError.
std::unique_ptr<const Step> make_random_crop(const RandomCropOptions& options, std::uint64_t max_pixels);
std::unique_ptr<const Step> make_random_flip(const RandomFlipOptions& options);

}  // namespace warpline
