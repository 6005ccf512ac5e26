#pragma once

#include "codecs/animation/animated_decoder.h"
#include "codecs/png/png_chunks.h"

namespace warpline {

/// The frames of an animated PNG, whose still picture has that layout and perhaps a palette. That picture is
/// no frame unless the file says so. `file` and its `chunks` must outlive the result.
std::unique_ptr<Animation> find_png_animation(ByteView file, const PngChunks& chunks, const Layout& layout,
                                              const Palette* palette);

}  // namespace warpline
