#pragma once

#include <array>
#include <cstdint>

#include "warpline/resize.h"

// The random steps of a Python pipeline; see docs/loader.md. Nothing else gives them their random numbers, so
// the functions of this library refuse them.

#pragma GCC visibility push(default)
namespace warpline {

/// The arguments of torchvision's `RandomResizedCrop`.
struct RandomCropOptions {
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// The least and the greatest share of the picture's area.
  std::array<double, 2> scale = {0.08, 1};
  /// The same for the box's width over its height.
  std::array<double, 2> ratio = {3.0 / 4, 4.0 / 3};
  Filter filter = Filter::bilinear;
};

/// Exchanges left and right by chance.
struct RandomFlipOptions {
  double probability = 0.5;
};

}  // namespace warpline
#pragma GCC visibility pop
