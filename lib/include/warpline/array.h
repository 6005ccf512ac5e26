#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "warpline/element_type.h"

#pragma GCC visibility push(default)
namespace warpline {

std::size_t size_of(ElementType type);
std::string_view name_of(ElementType type);

using Shape = std::vector<std::int64_t>;

/// Describes dense data in C order. A picture is (H, W), (H, W, C) or (N, H, W, C), with C from 1 to 4.
struct Layout {
  ElementType type = ElementType::u8;
  Shape shape;
  /// In an image the last of 2 or 4 channels is alpha, and floats have white at 1.
  /// In an array the channels are independent, and floats are in levels.
  bool is_image = false;

  /// Throws InputError where the size overflows.
  std::size_t bytes() const;
  bool operator==(const Layout&) const = default;
};

/// Memory that the caller owns: the host's, but for a GpuOperation.
struct ArrayView {
  Layout layout;
  const void* data = nullptr;
};

struct Array {
  Layout layout;
  std::vector<std::uint8_t> data;

  ArrayView view() const { return {layout, data.data()}; }
};

struct Color {
  std::uint8_t red = 255;
  std::uint8_t green = 255;
  std::uint8_t blue = 255;
  std::uint8_t alpha = 255;

  bool operator==(const Color&) const = default;
};

}  // namespace warpline
#pragma GCC visibility pop
