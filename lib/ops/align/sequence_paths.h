#pragma once

#include <vector>

#include "ops/align/align_step.h"

namespace warpline {

/// Leads from the pictures of a sequence to its first, through the alignments of pairs. Pictures are told by
/// their numbers in the sequence.
class SequencePaths {
 public:
  /// `first` is the first picture's alignment to itself. No path may have a greater error than `most_error`.
  SequencePaths(std::size_t count, std::size_t first_number, const AlignedPicture& first, double most_error);

  /// Tells whether a reliable path leads from that picture.
  bool has(std::size_t number) const { return links_[number].has_value(); }
  /// Returns the alignment onto the first picture of one that `pair` aligns to the picture `to`, which has a
  /// path.
  AlignedPicture through(std::size_t to, const AlignedPicture& pair) const;
  /// Keeps that path, which must be reliable.
  void add(std::size_t number, std::size_t to, const AlignedPicture& pair);

 private:
  struct Link {
    std::size_t to;
    /// This leads to the first picture, and is the richest model on the way.
    Matrix matrix;
    Model model;
    // The rest is of the pair alone, in the first picture's pixels: its overlap, and its error there.
    std::vector<Point> corners;
    Point middle;
    double radius;
    double error;
    Model own_model;
  };

  Link link_for(std::size_t to, const AlignedPicture& pair) const;

  std::vector<std::optional<Link>> links_;
  std::size_t first_number_;
  AlignedPicture first_;
  double most_error_;
};

}  // namespace warpline
