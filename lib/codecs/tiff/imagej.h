#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpline {

/// The lines of `key=value` in which ImageJ describes a stack, as the ImageDescription of its first page.
class ImagejDescription {
 public:
  /// Any text that is not ImageJ's gives an empty description.
  explicit ImagejDescription(std::string_view text = {});

  const std::string& text() const { return text_; }
  std::optional<std::string_view> find(std::string_view key) const;
  void erase(std::string_view key);

  /// Returns how many `images`, `channels`, `slices` or `frames` it claims, which is at least 1.
  std::int64_t count_of(std::string_view key) const;
  /// How many of its unit of length make an inch; 0 if it names none that is known.
  double units_per_inch() const;

 private:
  std::string text_;
};

}  // namespace warpline
