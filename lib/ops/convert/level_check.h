#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "kernels/convert/rounding_stats.h"
#include "ops/convert/convert.h"

namespace warpline {

/// Tells whether storing an input's values as integers wrecks them: by clamping more than a filter's ringing
/// or an HDR picture's highlights, or by leaving nothing but a few levels near black. Thread-safe.
class LevelCheck {
 public:
  struct Rule {
    Quantising quantising;
    /// The values are stored in this type, which is u8 or u16.
    ElementType stored = ElementType::u8;
    /// The values came from samples of the stored depth, so a dark picture was as dark before.
    bool had_that_depth = false;

    bool operator==(const Rule&) const = default;
  };

  explicit LevelCheck(const Rule& rule) : rule_(rule) {}

  /// Adds any part of the values. Alpha is not judged.
  void add(const Payload& values);
  /// Adds what an action found as it rounded `count` of them itself.
  void add(const math::RoundingStats& stats, std::size_t count);

  /// Says how the values are wrecked, if they are, in words that read well after "FILE: ".
  std::optional<std::string> verdict() const;

 private:
  struct Findings {
    math::RoundingStats stats;
    std::size_t count = 0;
    /// Where highlights are allowed, these count the values above black, and those beyond white.
    std::size_t lit = 0;
    std::size_t highlights = 0;
  };

  template <typename T>
  Findings look_at(std::span<const T> samples, int channels, bool has_alpha) const;
  void merge(const Findings& more);

  Rule rule_;
  mutable std::mutex mutex_;
  Findings found_;
  /// The values are integers that are stored as they are, so nothing excuses a change.
  bool is_exact_ = false;
};

}  // namespace warpline
