#pragma once

// The whole library; docs/library.md is its manual. What these headers declare, and nothing else, is
// exported.

#include "warpline/batch.h"
#include "warpline/fitter.h"
#include "warpline/gpu.h"
#include "warpline/info.h"
