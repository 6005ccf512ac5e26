#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

/// PBM, PGM and PPM, plain or raw, scaled from their maxval to 8 or 16 bits; and PFM.
std::unique_ptr<Decoder> open_pnm(Buffer file);

}  // namespace warpline
