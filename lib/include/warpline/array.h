#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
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
  /// How many of an image's last channels are independent data, as a TIFF's bands are. If any are, there is
  /// no alpha.
  int extra_bands = 0;
  /// The image's floats stand for signed or wide integers, so they are levels, and white is not 1.
  bool is_in_levels = false;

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
  /// If set, this sample value stands in place of the colour. It is in the picture's own range, and may be
  /// NaN.
  std::optional<double> level = std::nullopt;
  /// See `kDefaultBackground`.
  bool is_default = false;

  bool operator==(const Color&) const = default;
};

/// White under dropped alpha. As padding or a border it is white for 8-bit pictures, and 0 for all else.
inline constexpr Color kDefaultBackground{.is_default = true};

}  // namespace warpline
#pragma GCC visibility pop
