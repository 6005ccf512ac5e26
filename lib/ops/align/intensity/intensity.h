#pragma once

#include <climits>

#include "ops/align/finding.h"
#include "ops/align/intensity/comparison.h"
#include "ops/align/intensity/correlation.h"

namespace warpline {

/// Aligns two pictures by their levels, with no need of corners.
class IntensityMatcher {
 public:
  /// The arguments must outlive it.
  IntensityMatcher(Workbench& bench, Comparison::Pictures pictures, const Standards& standards)
      : bench_(bench), pictures_(pictures), standards_(standards) {}

  /// Tries the best shifts, and if none holds, the best turns and zooms.
  Finding search();
  /// Refines a matrix that is within a few pixels, and judges the result.
  Finding polish(const Matrix& start);

  /// Returns what a reliable finding becomes if an overlay is left out, or nothing if it stands.
  std::optional<Finding> without_overlay(const Finding& found);

  struct Judgement {
    Agreement agreement;
    int level = 0;

    /// Returns the pixels in so many tiles.
    double area_of(double tiles) const {
      return std::ldexp(tiles * math::Tile::kSide * math::Tile::kSide, 2 * level);
    }
  };
  /// Returns the agreement on the finest level, from the usual one on, that has enough detail to tell.
  /// `usual` is the agreement on the usual level, if that is known.
  Judgement judge(const Matrix& matrix, std::optional<Agreement> usual = std::nullopt);

 private:
  struct Candidate {
    Finding finding;
    Judgement judgement;
  };

  /// Returns the middle of a level, with sides of at most `side`, and NaN in any overlay.
  Thumbnail thumbnail_of(Pyramid& pyramid, int level, int side = INT_MAX);
  Comparison compare(const Matrix& matrix, int level);
  std::optional<Finding> refine(Matrix matrix, int first_level);
  /// From a start that is far off, fine detail lines up in one part of the pictures alone. This lets a coarse
  /// level speak against a fit that no such level led to.
  void cross_check_on(int level, LineFit& fit);
  std::optional<Candidate> try_start(const Matrix& start, int level);
  Finding best_of(const std::vector<Matrix>& starts, int level);
  bool repeats(const Candidate& candidate);
  std::optional<int> search_level(int longest_side) const;

  Workbench& bench_;
  Comparison::Pictures pictures_;
  const Standards& standards_;
};

/// A sensor's own pattern is fine detail that never moves. This tells whether it has drawn a fit of fine
/// detail away from one of coarse detail, and towards no motion.
bool is_held_back(const LineFit& fine, const LineFit& coarse, const Standards& standards);

/// Pictures whose agreement is less than this do not bear a matrix out.
inline constexpr double kLeastAgreement = 0.5;

}  // namespace warpline
