#pragma once

#include <memory>
#include <vector>

#include "core/buffer.h"
#include "kernels/align/align.h"
#include "kernels/align/stars.h"
#include "kernels/align/tiles.h"

namespace warpline {

/// The stages that lead from a picture to its alignment by features.
struct FeatureProblems {
  math::SiftProblem sift;
  math::FitProblem fit;
  /// Its `fit` is for the workbench to point at the device's copy.
  math::AlignProblem align;
};

/// Does the work on pixels for an alignment, on the device where they lie. What to do next is decided on the
/// host from small results, by code that is the same for both devices. Work is done in order, but may only be
/// queued. All pointers are the device's.
class Workbench {
 public:
  virtual ~Workbench() = default;

  /// The memory starts at a multiple of 16, and may be let go of once the work that uses it is queued.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual void store(void* destination, ByteView bytes) = 0;
  /// The result may be read after the next `wait`, and while `source` is allocated and unchanged.
  virtual Buffer fetch(const void* source, std::size_t bytes) = 0;
  virtual void wait() = 0;

  // No job may depend on another of the same call, and no list is empty.
  virtual void run(const std::vector<math::LevelJob>& jobs) = 0;
  virtual void run(const std::vector<math::TileJob>& jobs) = 0;
  virtual void run(const std::vector<FeatureProblems>& jobs) = 0;
  virtual void run(const math::StarCellJob& job) = 0;
  virtual void run(const math::StarCentreJob& job) = 0;

  /// Fetches and waits.
  template <typename T>
  std::vector<T> read(const T* source, std::size_t count) {
    if (count == 0) return {};
    const Buffer bytes = fetch(source, count * sizeof(T));
    wait();
    return {bytes.as<const T>(), bytes.as<const T>() + count};
  }
};

}  // namespace warpline
