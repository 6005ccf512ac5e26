#pragma once

#include "codecs/animation/animated_decoder.h"

namespace warpline {

/// The frames of a GIF as Pillow composites them, on a canvas of `size`. They have alpha if the first has a
/// transparent colour. `file` must outlive the result.
std::unique_ptr<Animation> find_gif_animation(ByteView file, Size size);

}  // namespace warpline
