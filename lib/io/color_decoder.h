#pragma once

#include <memory>

#include "core/codec.h"

namespace warpline {

/// A decoder of the same file whose pixels are gray or RGB, and if `colors` asks for that are sRGB, once
/// through any `color_tables` of its header. It is `decoder` itself where they are so already.
std::unique_ptr<Decoder> with_colors(std::unique_ptr<Decoder> decoder, Colors colors);

}  // namespace warpline
