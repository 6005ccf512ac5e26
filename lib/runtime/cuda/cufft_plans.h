#pragma once

#include <cufft.h>

#include <list>

namespace warpline::gpu {

class Stream;

/// cuFFT's plans for one stream, the most recently used few. The library is loaded on first use, so that
/// the program starts where it is not installed.
class CufftPlans {
 public:
  CufftPlans() = default;
  CufftPlans(const CufftPlans&) = delete;
  CufftPlans& operator=(const CufftPlans&) = delete;
  ~CufftPlans();

  /// Fails the input if the library cannot be loaded.
  static void require_library();

  /// `count` dense forward transforms of complex f64, of `length` points each.
  struct Recipe {
    int length;
    int count;

    bool operator==(const Recipe&) const = default;
  };

  /// Queues them, in place.
  void transform(Stream& stream, const Recipe& recipe, void* points);

 private:
  struct Plan {
    Recipe recipe;
    cufftHandle handle;
    std::size_t work_bytes;
  };

  const Plan& plan_for(Stream& stream, const Recipe& recipe);

  std::list<Plan> plans_;
};

}  // namespace warpline::gpu
