#pragma once

#include <cstdint>

namespace warpline {

/// Random numbers that depend on a key alone, and are the same in every build. The generator is SplitMix64
/// (Steele, Lea and Flood, 2014).
class Draws {
 public:
  explicit constexpr Draws(std::uint64_t key) : state_(key) {}

  /// Returns unrelated numbers for each `number`, such as an epoch's or a sample's.
  constexpr Draws branch(std::uint64_t number) const {
    return Draws(mixed(mixed(state_ + kStep) + number * kStep));
  }

  /// Draws from [least, most).
  constexpr double between(double least, double most) {
    return least + (most - least) * (static_cast<double>(next() >> 11U) * 0x1p-53);
  }
  /// Draws from 0 to `count` - 1. The bias is `count` in 2^64.
  constexpr std::uint64_t below(std::uint64_t count) { return next() % count; }

 private:
  static constexpr std::uint64_t kStep = 0x9E3779B97F4A7C15;

  static constexpr std::uint64_t mixed(std::uint64_t value) {
    value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9;
    value = (value ^ (value >> 27U)) * 0x94D049BB133111EB;
    return value ^ (value >> 31U);
  }
  constexpr std::uint64_t next() { return mixed(state_ += kStep); }

  std::uint64_t state_;
};

}  // namespace warpline
