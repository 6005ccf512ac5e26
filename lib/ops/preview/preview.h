#pragma once

#include <vector>

#include "core/buffer.h"
#include "core/layout.h"
#include "graph/outline.h"

// What the previews of numeric results share.

namespace warpline {

/// Keeps the pictures of up to four channels, and fails the input if there are none.
void require_few_channels_for_preview(Outline& picture);

/// Returns for each pixel of floats the sum of the absolute values of its channels, which lie `step` elements
/// apart. What is not finite counts as 0.
std::vector<float> summed_magnitudes(const Payload& values, int channels, int step);

/// A gray image of the logarithms of `magnitudes`, from black at `darkest` to white at `brightest`.
Payload log_picture(const std::vector<float>& magnitudes, Size size, double darkest, double brightest);

}  // namespace warpline
