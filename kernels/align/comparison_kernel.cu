#include "kernels/align/stars.h"
#include "kernels/align/tiles.h"
#include "kernels/common/stage_kernel.cuh"

namespace math = warpline::math;

WARPLINE_STAGE_KERNELS(math::Averaging, math::LevelJob);
WARPLINE_STAGE_KERNELS(math::TileComparison, math::TileJob);
WARPLINE_STAGE_KERNELS(math::StarSearch, math::StarCellJob);
WARPLINE_STAGE_KERNELS(math::StarCentring, math::StarCentreJob);
