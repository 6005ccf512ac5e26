#pragma once

#include "ops/align/prepared_reference.h"

namespace warpline {

struct AlignSettings {
  /// These are for the matches of features.
  math::FitSettings fit;
  /// This is unset unless one was asked for.
  std::optional<Model> model;
  Matching matching;
  /// The matrix will be chained or used far beyond the overlap, so features get the simplest model that fits
  /// too.
  bool is_extended = false;
};

/// How an alignment ended.
struct AlignResult {
  /// Its matrix leads to the whole reference, and has w > 0 in front of the horizon.
  math::FitResult fit;
  std::int64_t matches;
  Model model;
  Matching match;
  /// It is negative if no matrix got as far as being compared.
  double agreement;
  /// No way of matching was ruled out by the options.
  bool has_tried_all = false;
};

/// Tells whether a verdict is on a matrix that was found, and so says more than that none was.
inline bool is_on_matrix(math::Verdict verdict) {
  return verdict == math::Verdict::extrapolated || verdict >= math::Verdict::pictures_disagree;
}

/// One picture to align. All pointers but `stars` are the device's.
struct AlignTask {
  /// No task has more matches than this.
  static constexpr int kMostMatches = math::FeatureSet::kMost;

  AlignSettings settings;
  math::Plane picture;
  PreparedReference form;
  const void* reference;
  /// The host reads the reference's stars from its own copy, and so need not wait for the device.
  const StarList* stars;
  AlignResult* result;
  /// Each match gets four numbers, whose target is in the region's pixels, and a byte of mask.
  double* rows;
  std::uint8_t* mask;

  /// Returns about the most memory that aligning a picture of that size takes.
  static std::size_t work_bytes(Size picture);
};

/// Tries stars, features and intensity as far as each task needs, and keeps only what the pictures bear out.
/// The tasks must have the same settings. No task's result depends on the others.
void align_all(Workbench& bench, std::span<const AlignTask> tasks);

}  // namespace warpline
