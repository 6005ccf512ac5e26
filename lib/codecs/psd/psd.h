#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

/// The merged picture of a Photoshop document, PSD or PSB. stb_image reads only RGB, and of that neither
/// 16-bit runs nor the profile.
std::unique_ptr<Decoder> open_psd(Buffer file);

}  // namespace warpline
