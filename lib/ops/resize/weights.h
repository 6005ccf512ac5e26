#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "core/buffer.h"
#include "kernels/resize/resample_tiles.h"
#include "warpline/resize.h"

namespace warpline {

/// One axis of `source` samples scaled to `scaled`, of which `kept` from `first_kept` on are wanted.
struct AxisScaling {
  std::int64_t source = 0;
  std::int64_t scaled = 0;
  std::int64_t kept = 0;
  std::int64_t first_kept = 0;

  auto operator<=>(const AxisScaling&) const = default;
};

/// The source index of each kept output under Pillow's `NEAREST`.
std::vector<std::int64_t> nearest_indices(const AxisScaling& scaling);

/// Pillow's filter weights for one axis. They are made on the host for both devices, since a GPU's
/// sine differs in the last bit.
class AxisWeights {
 public:
  struct Recipe {
    AxisScaling scaling;
    Filter filter = Filter::lanczos;
    bool antialias = true;
    /// Doubles for float samples; else fixed point.
    bool real = false;

    auto operator<=>(const Recipe&) const = default;
  };

  explicit AxisWeights(const Recipe& recipe);

  const Recipe& recipe() const { return recipe_; }
  /// Valid while this object lives.
  math::Axis axis() const {
    return {windows_.data(), weight_bytes().data(), taps_, static_cast<int>(windows_.size())};
  }
  const std::vector<math::Window>& windows() const { return windows_; }
  ByteView weight_bytes() const;
  /// The source range that any window touches.
  math::Window reach() const {
    return {windows_.front().first, windows_.back().end() - windows_.front().first};
  }
  std::size_t bytes() const { return weight_bytes().size() + windows_.size() * sizeof(math::Window); }

  /// For the tensor cores: the longest source range of a tile, and whether every weight is below 2.
  int longest_span(math::Pass pass) const {
    return pass == math::Pass::across ? longest_across_ : longest_down_;
  }
  bool fits_three_bytes() const { return fits_three_bytes_; }

 private:
  Recipe recipe_;
  int longest_across_ = 0;
  int longest_down_ = 0;
  bool fits_three_bytes_ = false;
  int taps_ = 1;
  std::vector<math::Window> windows_;
  std::vector<std::int32_t> fixed_;
  std::vector<double> real_;
};

}  // namespace warpline
