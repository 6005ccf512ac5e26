#pragma once

#include <array>

#include "core/layout.h"
#include "ops/align/workbench.h"

namespace warpline {

math::Plane plane_of(const void* values, Size size);

/// The levels of kernels/align/levels.h for one gray picture, each of which is made when it is first asked
/// for.
class Pyramid {
 public:
  /// No level has a shorter side than this.
  static constexpr int kLeastSide = 12;

  explicit Pyramid(const math::Plane& picture) : picture_(picture) {}

  /// The levels from the finest on lie one after another at `levels`, and have been made or will be by
  /// `make_all`.
  Pyramid(const math::Plane& picture, float* levels);
  /// Returns how many floats those are.
  static std::size_t floats_for(Size size);
  void make_all(Workbench& bench) const;

  const math::Plane& picture() const { return picture_; }
  Size size() const { return {picture_.width, picture_.height}; }
  /// Levels with more than about two megapixels would add time, and next to no precision.
  int finest() const;
  /// It is less than `finest` if the picture is too small for any level.
  int coarsest() const;

  /// Returns that level. If it is new, the job that makes it is added to `jobs`, which must be run before the
  /// next level is asked for.
  math::Plane level(Workbench& bench, int number, std::vector<math::LevelJob>& jobs);
  /// Does the same, and runs the job.
  math::Plane level(Workbench& bench, int number);

 private:
  static constexpr int kMostLevels = 32;

  math::Plane plane_at(int number, float* values) const {
    return {values, picture_.width >> number, picture_.height >> number};
  }
  std::size_t pixels_in(int number) const {
    return static_cast<std::size_t>(picture_.width >> number) * (picture_.height >> number);
  }
  float* allocate(Workbench& bench, int number);
  math::LevelJob job_for(Workbench& bench, int number, float* level);

  math::Plane picture_;
  std::array<float*, kMostLevels> levels_{};
  /// A level that was made here has its unblurred means too, from which coarser ones are made.
  std::array<float*, kMostLevels> means_{};
  std::vector<std::shared_ptr<void>> memory_;
};

/// Returns the matrix from the pixels of that level to those of its picture.
math::Matrix3<double> level_to_picture(int level);

}  // namespace warpline
