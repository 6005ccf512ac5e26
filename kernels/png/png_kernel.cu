#include "kernels/common/stage_kernel.cuh"
#include "kernels/png/png_decode.h"
#include "kernels/png/png_encode.h"

namespace png = warpline::math::png;

WARPLINE_STAGE_KERNELS(png::Inflating, png::DecodeJob);
WARPLINE_STAGE_KERNELS(png::Expanding, png::DecodeJob);
WARPLINE_STAGE_KERNELS(png::Filtering, png::EncodeJob);
WARPLINE_STAGE_KERNELS(png::Parsing, png::EncodeJob);
WARPLINE_STAGE_KERNELS(png::Measuring, png::EncodeJob);
WARPLINE_STAGE_KERNELS(png::Emitting, png::EncodeJob);
