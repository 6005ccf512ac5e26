#pragma once

#include "ops/align/intensity/overlay.h"
#include "ops/align/line_fit.h"
#include "ops/align/pyramid.h"

namespace warpline {

/// Counts the tiles of a comparison that have detail, each by how clearly it stands out from the noise.
struct Agreement {
  /// In these tiles both pictures have detail, and it lines up.
  double agreeing = 0;
  /// In these both have detail that differs.
  double differing = 0;
  /// In these only one has any. That may be no more than writing on a form, so it counts for less.
  double one_sided = 0;
  /// This is the number of all tiles that were compared, blank ones too.
  double tiles = 0;

  double share() const { return agreeing > 0 ? agreeing / (agreeing + differing + one_sided / 4) : 0; }
};

/// The tiles of one level of the reference, with the picture laid over it by a matrix.
class Comparison {
 public:
  struct Pictures {
    Pyramid& reference;
    Pyramid& picture;
    /// If it is set, no tile counts that touches it in either picture.
    const Overlay* overlay = nullptr;
  };

  /// These are the reference's levels on which the two can be compared under a matrix. There are none if
  /// `finest` is beyond `coarsest`.
  struct Levels {
    int finest;
    int coarsest;
    /// Here the overlap is small enough to be quick and to forgive a pixel or two, and still shows writing.
    int usual;
    /// The picture's level with the same scale is this much higher.
    int to_picture;
  };
  static Levels levels_for(const Pictures& pictures, const Matrix& matrix);

  /// Plans the work on one of those levels, for `run`.
  Comparison(Workbench& bench, const Pictures& pictures, const Matrix& matrix, int level);
  /// Runs them all at once, and waits. They must be of different pictures.
  static void run(Workbench& bench, std::span<Comparison* const> comparisons);

  /// A coarse level forgives much, so a tile also differs if it is surely more than `tolerance` pixels off.
  Agreement agreement(double tolerance = HUGE_VAL) const;
  /// Returns what the tiles that look alike say of where the picture belongs.
  std::vector<LineMatch> line_matches() const;
  /// For a comparison under the identity, returns the tiles whose detail has not moved in any direction.
  Overlay unmoved_tiles(Size size) const;
  /// Tells whether a few of the tiles that line up are at the same place in both pictures.
  bool has_unmoved_part() const;

 private:
  /// These are the variances of the gradient that noise alone gives each picture, about.
  struct Noise {
    double reference;
    double picture;
  };

  void take_tiles();
  /// The point is in the reference's pixels.
  Point middle_of(int tile) const;
  double noise_of(float math::TileAxis::*own) const;

  Matrix matrix_;
  int level_;
  const Overlay* overlay_;
  std::vector<math::LevelJob> new_levels_;
  std::shared_ptr<void> memory_;
  math::TileJob job_{};
  Buffer fetched_;
  std::vector<math::Tile> tiles_;
  Noise noise_{};
};

}  // namespace warpline
