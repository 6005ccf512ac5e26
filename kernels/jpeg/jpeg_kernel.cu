#include "kernels/common/stage_kernel.cuh"
#include "kernels/jpeg/jpeg_decode.h"
#include "kernels/jpeg/jpeg_encode.h"
#include "kernels/jpeg/jpeg_replay.h"
#include "kernels/jpeg/jpeg_walk.h"

namespace jpeg = warpline::math::jpeg;

WARPLINE_STAGE_KERNELS(jpeg::Decoding, jpeg::DecodeJob);
WARPLINE_STAGE_KERNELS(jpeg::PreparingScans, jpeg::Scan);
WARPLINE_STAGE_KERNELS(jpeg::Walking, jpeg::ScansJob);
WARPLINE_STAGE_KERNELS(jpeg::Replaying, jpeg::ScansJob);
WARPLINE_STAGE_KERNELS(jpeg::Measuring, jpeg::EncodeJob);
WARPLINE_STAGE_KERNELS(jpeg::Emitting, jpeg::EncodeJob);
