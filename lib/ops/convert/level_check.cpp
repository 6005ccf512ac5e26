#include "ops/convert/level_check.h"

#include <fmt/format.h>

#include "core/layout.h"

namespace warpline {
namespace {

/// A picture whose brightest value is below this level is black to the eye.
constexpr float kVisibleLevel = 8;

float float_of(std::uint64_t bits) {
  return math::with_same_bits<float>(static_cast<std::uint32_t>(bits));
}

}  // namespace

template <typename T>
LevelCheck::Findings LevelCheck::look_at(std::span<const T> samples, int channels, bool has_alpha) const {
  const Quantising& quantising = rule_.quantising;
  const auto top = static_cast<float>(white_level({rule_.stored}));
  const bool cannot_clamp =
      std::is_same_v<T, std::uint16_t> && quantising.offset == 0 && quantising.scale * 65535 <= top + 0.5;
  const std::size_t stride = math::kMostPerShortStats / channels * channels;
  std::vector<float> levels;
  Findings found;
  for (std::size_t first = 0; first < samples.size(); first += stride) {
    levels.resize(std::min(stride, samples.size() - first));
    for (std::size_t i = 0; i < levels.size(); ++i)
      levels[i] = static_cast<float>((static_cast<double>(samples[first + i]) - quantising.offset) *
                                     quantising.scale);
    for (std::size_t i = channels - 1; has_alpha && i < levels.size(); i += channels) levels[i] = 0;
    for (float& level : std::span(levels).first(quantising.has_highlights ? levels.size() : 0)) {
      found.lit += level > 0 ? 1 : 0;
      found.highlights += level > 1.25F * top ? 1 : 0;
      level = level > top ? top : level;
    }
    math::RoundingStatsOf<std::uint32_t> stats;
    for (const float level : levels) stats.add(level, top);
    found.stats.merge(stats);
    found.count += levels.size();
    if (cannot_clamp && float_of(stats.peak) >= kVisibleLevel) break;
  }
  return found;
}

void LevelCheck::add(const Payload& values) {
  const Layout& layout = values.layout;
  const bool skips_alpha = has_alpha(layout);
  math::visit_real_type(real_type_of(layout.type), [&](auto type) {
    using T = typename decltype(type)::Type;
    merge(look_at(std::span(values.data.as<const T>(), layout.bytes() / sizeof(T)),
                  skips_alpha ? pictures_of(layout).channels : 1, skips_alpha));
  });
  const std::lock_guard lock(mutex_);
  is_exact_ = !is_float(layout.type) && rule_.quantising.scale == 1;
}

void LevelCheck::add(const math::RoundingStats& stats, std::size_t count) {
  merge({stats, count});
}

void LevelCheck::merge(const Findings& more) {
  const std::lock_guard lock(mutex_);
  found_.stats.merge(more.stats);
  found_.count += more.count;
  found_.lit += more.lit;
  found_.highlights += more.highlights;
}

std::optional<std::string> LevelCheck::verdict() const {
  // The ringing of a sharp filter or a cut spectrum stays within the range's own width, and even on noise of
  // black and white it averages less than this share of the greatest value.
  constexpr double kMostMeanExcess = 0.03;
  // Below this share of the greatest value, what rounding removes is the error of floats.
  constexpr double kNoise = 1e-3;
  const std::lock_guard lock(mutex_);
  const Quantising& quantising = rule_.quantising;
  const double top = white_level({rule_.stored});
  const double peak = float_of(found_.stats.peak);
  const double error = float_of(found_.stats.error);
  const int bits = rule_.stored == ElementType::u8 ? 8 : 16;
  if (!rule_.had_that_depth && !quantising.is_linear && peak < kVisibleLevel && error > kNoise * peak) {
    return fmt::format(
        "its values reach only {:.3g}, so with {} bits the picture would be black{}",
        peak / quantising.scale + quantising.offset, bits,
        quantising.scale == 1 ? fmt::format(" (an array is in levels: multiply by {} first)", top) : "");
  }
  // Linear light is surely a picture, and may be mostly sky. Other floats may as well be heights or labels.
  const double most_highlights = (quantising.is_linear ? 2.0 / 3 : 0.25) * static_cast<double>(found_.lit);
  if (error > (is_exact_ ? 0.5 : top) || static_cast<double>(found_.highlights) > most_highlights ||
      static_cast<double>(found_.stats.excess) > kMostMeanExcess * peak * static_cast<double>(found_.count)) {
    return fmt::format("its values are not within {:g}..{:g}, so {} bits would clamp them{}",
                       quantising.offset, top / quantising.scale + quantising.offset, bits,
                       quantising.has_highlights && !quantising.is_linear
                           ? " (an image of floats has white at 1; as .npy they would be levels)"
                           : "");
  }
  return std::nullopt;
}

}  // namespace warpline
