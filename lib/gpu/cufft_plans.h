#pragma once

#include <cufft.h>

#include <list>

#include "kernels/math/butterfly.h"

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

  /// Queues the forward transforms of `count` lines of `length`, in place.
  void transform(Stream& stream, math::Complex<double>* lines, int length, int count);

 private:
  struct Plan {
    int length;
    int count;
    cufftHandle handle;
    std::size_t work_bytes;
  };

  const Plan& plan_for(Stream& stream, int length, int count);

  std::list<Plan> plans_;
};

}  // namespace warpline::gpu
