#pragma once

#include <cstdint>
#include <utility>

#include "kernels/common/splitmix.h"

namespace warpline {

/// Random numbers that depend on a key alone, and are the same in every build.
class Draws {
 public:
  explicit constexpr Draws(std::uint64_t key) : state_(key) {}

  /// Returns unrelated numbers for each `number`, such as an epoch's or a sample's.
  Draws branch(std::uint64_t number) const {
    return Draws(math::splitmix64(math::splitmix64(state_) + (number - 1) * math::kSplitmixStep));
  }

  /// Draws from [least, most).
  double between(double least, double most) {
    return least + (most - least) * (static_cast<double>(next() >> 11U) * 0x1p-53);
  }
  /// Draws from 0 to `count` - 1. The bias is `count` in 2^64.
  std::uint64_t below(std::uint64_t count) { return next() % count; }

 private:
  std::uint64_t next() { return math::splitmix64(std::exchange(state_, state_ + math::kSplitmixStep)); }

  std::uint64_t state_;
};

}  // namespace warpline
