#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "ops/align/overlap.h"
#include "warpline/model.h"

// Fits a model to measurements of unequal precision, each of which holds along one direction only, and
// chooses the model that they call for.

namespace warpline {

/// Says that the picture's point `from` belongs on a line through the reference's point `to`. An edge gives
/// one such match, and a corner or a star gives two.
struct LineMatch {
  Point from;
  Point to;
  /// This unit vector is at right angles to the line.
  Point normal;
  /// This is 1 over the variance of the distance, in the reference's pixels.
  double weight;
};

struct LineFit {
  Model model;
  Matrix matrix;
  /// This is the expected error at the worst corner of the overlap.
  double error;
  /// This is how far off the fit could be without the matches showing it, if the true motion is of a richer
  /// model.
  double doubt;
  /// This is how far off the fit seems from what contradicts it: a richer model, or another fit.
  /// Such signs are too noisy to choose between fits, but they count against the chosen one.
  double conflict = 0;

  double uncertainty() const { return std::max(error, doubt); }
  double worst_error() const { return std::max(uncertainty(), conflict); }
};

struct LineFitScope {
  /// The errors speak of the overlap of these two.
  Size reference;
  Size picture;
  /// If it is unset, the simplest model is taken that no richer one fits much better.
  std::optional<Model> model;

  Overlap overlap(const Matrix& matrix) const { return {reference, picture, matrix}; }
};

/// `start` must be near enough for most matches to be right. Returns nothing if they fix no matrix.
std::optional<LineFit> fit_lines(std::span<const LineMatch> matches, const Matrix& start,
                                 const LineFitScope& scope);

}  // namespace warpline
