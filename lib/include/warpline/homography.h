#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpline/array.h"
#include "warpline/dct.h"
#include "warpline/model.h"
#include "warpline/warp.h"

// Fitting homographies to matches, and warping by them; see docs/homography.md.

#pragma GCC visibility push(default)
namespace warpline {

/// The matrix is stored by rows. It maps the input's (x, y, 1) to the output's.
using Homography = std::array<double, 9>;

enum class FitMethod { msac, ransac, lmeds, lsq };

struct FitOptions {
  FitMethod method = FitMethod::msac;
  /// The greatest distance of an inlier from where the matrix puts it, in the second picture.
  double threshold = 3;
  /// The most samples, and the chance of a clean one at which the search may stop sooner.
  std::int64_t iterations = 100'000;
  double confidence = 0.999;
  std::uint64_t seed = 0;
  /// The precision of the search. The last refit is always in f64.
  Precision precision = Precision::f32;
  /// Whether a fit has its `inlier_mask`.
  bool mask = false;
  /// In a batch, these are the columns of x1, y1, x2 and y2, each a number from 0 or a name in the header.
  std::vector<std::string> columns;
  /// If it is unset, a table gets a homography, and pictures the richest model that their evidence can hold.
  std::optional<Model> model;
};

/// A second matrix, which fits many of the matches that the first leaves out.
struct RivalFit {
  Homography matrix;
  std::int64_t inliers = 0;
};

/// What pictures are aligned by.
enum class Matching { automatic, features, intensity, stars };

struct HomographyFit {
  /// Set if the fit is reliable. h33 is 1, unless it is near 0: then the norm is 1.
  std::optional<Homography> matrix;
  /// Why it is not.
  std::string reason;
  std::int64_t matches = 0;
  /// These three are of the matrix; with none there are no inliers.
  std::int64_t inliers = 0;
  double rms = 0;
  std::vector<std::uint8_t> inlier_mask;
  Model model = Model::homography;
  /// The matrix's expected error in pixels, at the worst corner of the box around a table's sources, or of
  /// what two pictures share.
  double error = 0;
  /// Only a table can have one.
  std::optional<RivalFit> rival;
  /// These two are set for pictures. The agreement is the share of their detailed overlap that lines up.
  std::optional<Matching> match;
  std::optional<double> agreement;
};

/// Warps by `matrix`, or rectifies the page at `corners`.
struct PerspectiveOptions {
  std::optional<Homography> matrix;
  /// In a batch, this is the file that the matrix came from, which must not be overwritten.
  std::string matrix_file;
  bool inverse = false;
  /// Top left, top right, bottom right and bottom left.
  std::optional<std::array<Point, 4>> corners;
  /// The page's width over its height.
  std::optional<double> aspect;
  /// The result's size. With 0 it is the input's size, or what the corners imply.
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// Makes the result hold the whole warped picture. A batch then writes the offset into NAME.json.
  bool holds_all = false;
  WarpOptions warp;
};

/// Finds the matrix from a picture to a reference, and warps it onto the reference's canvas.
struct AlignOptions {
  /// In a batch, this names an image, or a folder with one for each input.
  std::string reference;
  FitOptions fit;
  /// The result's size. With 0 it is the reference's size.
  std::int64_t width = 0;
  std::int64_t height = 0;
  WarpOptions warp;
  /// If this is false, only the record is written.
  bool warps = true;
  /// Adds a picture of the matches.
  bool preview = false;
  Matching match = Matching::automatic;
  /// If it is set, only this part of the reference counts: its left, top, width and height.
  std::optional<std::array<std::int64_t, 4>> region;
  /// In a batch, this takes the place of `reference`: each picture is aligned to the one before it, and so
  /// brought onto the first.
  bool sequence = false;
};

/// The homography from `picture` to `reference`, on the calling thread. Throws as `warp_perspective` does.
HomographyFit find_homography(const ArrayView& picture, const ArrayView& reference,
                              const FitOptions& options = {});

/// Warps on the calling thread. Throws UsageError for the options and InputError for the data.
Array warp_perspective(const ArrayView& input, const PerspectiveOptions& options);

}  // namespace warpline
#pragma GCC visibility pop
