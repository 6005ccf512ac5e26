#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <type_traits>

#include "warpline/warp.h"

namespace warpline {

/// Writes values as they count in the fingerprint of a resumed run. Different values give different texts.
/// Stored records depend on these texts, so an enum may only grow at its end.
class FingerprintText {
 public:
  template <typename... Values>
  static std::string of(const Values&... values) {
    return (std::string() + ... + one(values));
  }

 private:
  template <typename T>
  static std::string one(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return one(static_cast<int>(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      return fmt::format("{},", value);
    } else {
      std::string text = "[";
      for (const auto& item : value) text += one(item);
      return text + "]";
    }
  }

  template <typename T>
  static std::string one(const std::optional<T>& value) {
    return value ? one(*value) : "none()";
  }

  static std::string one(const Color& color) {
    const auto& [red, green, blue, alpha, level, is_default] = color;
    return "color(" + of(red, green, blue, alpha, level, is_default) + ")";
  }

  static std::string one(const Point& point) { return "point(" + of(point.x, point.y) + ")"; }
};

}  // namespace warpline
