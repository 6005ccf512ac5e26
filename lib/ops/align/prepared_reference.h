#pragma once

#include "graph/program.h"
#include "ops/align/stars/star_list.h"
#include "warpline/homography.h"

namespace warpline {

/// Converts one picture to gray f32, with any alpha blended over `background`. Throws InputError for anything
/// else.
Slot plan_gray(Program& program, Slot slot, Color background);

/// Describes a reference as it is prepared once for many alignments: its features, its stars, its gray
/// picture and that picture's levels, all of them of the region alone.
struct PreparedReference {
  Box region;

  Layout layout() const;
  /// It is made on the host, so that both devices align to the same features and stars.
  Buffer make(const Payload& picture, Color background, Matching matching, int threads) const;

  // These take the prepared bytes, on any device.
  static const math::FeatureSet* features_in(const void* data) {
    return static_cast<const math::FeatureSet*>(data);
  }
  static const StarList* stars_in(const void* data) {
    return reinterpret_cast<const StarList*>(features_in(data) + 1);
  }
  math::Plane picture_in(const void* data) const { return plane_of(stars_in(data) + 1, region.size); }
  Pyramid pyramid_in(const void* data) const;
};

/// Returns the work memory for finding the features of a picture of that size.
std::size_t sift_bytes(Size size);

}  // namespace warpline
