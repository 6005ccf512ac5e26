#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "warpline/array.h"

namespace warpline {

struct Size {
  std::int64_t width = 0;
  std::int64_t height = 0;

  bool operator==(const Size&) const = default;
};

/// Some whole pixels of a picture.
struct Box {
  std::int64_t left = 0;
  std::int64_t top = 0;
  Size size;
};

/// Whether an EXIF orientation exchanges width and height.
constexpr bool turns_sideways(int orientation) {
  return orientation >= 5;
}

// These tell at which ends of its stored rows and columns an upright picture begins.
constexpr bool reads_from_right(int orientation) {
  return orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
}
constexpr bool reads_from_bottom(int orientation) {
  return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
}

/// A stored size as it is upright, or the other way round.
constexpr Size turned(Size size, int orientation) {
  return turns_sideways(orientation) ? Size{size.height, size.width} : size;
}

/// Returns where a box of the upright picture lies in the picture of the size `stored`.
constexpr Box stored_box(Box box, Size stored, int orientation) {
  if (turns_sideways(orientation)) box = {box.top, box.left, turned(box.size, orientation)};
  if (reads_from_right(orientation)) box.left = stored.width - box.left - box.size.width;
  if (reads_from_bottom(orientation)) box.top = stored.height - box.top - box.size.height;
  return box;
}

/// The longest side of any picture: coordinates, and a row's samples, then fit 32 bits.
inline constexpr std::int64_t kMaxSide = (std::int64_t{1} << 29) - 1;

/// Gray, RGB and their alpha. Only an image may have more channels, and those are bands of data.
inline constexpr int kMostColorChannels = 4;

/// A layout read as `count` pictures.
struct Pictures {
  std::int64_t count = 1;
  std::int64_t height = 0;
  std::int64_t width = 0;
  int channels = 1;

  Size size() const { return {width, height}; }
  std::int64_t pixels() const { return count * height * width; }
};

bool is_picture(const Layout& layout);
bool is_batch(const Layout& layout);
/// The axis of a picture's height. That of its width is the next.
int height_axis(const Layout& layout);
bool has_alpha(const Layout& layout);
bool is_float(ElementType type);
bool is_complex(ElementType type);
/// The type of a complex number's parts; any other type is its own.
ElementType real_type_of(ElementType type);

/// The type of a float result: f64 for f64 and c128 input, else f32.
ElementType precision_for(ElementType type);

/// The number of elements, for lengths from a layout whose `bytes` do not overflow.
std::int64_t product(std::span<const std::int64_t> lengths);

/// The index of NumPy's `axis`, which may count from the end, in a shape that has such an axis.
constexpr int axis_index(int axis, std::size_t rank) {
  return axis < 0 ? axis + static_cast<int>(rank) : axis;
}

/// Fails the input if the elements of what should be a picture are complex.
void require_real(ElementType type);

/// Fails the input, naming the mend, unless `is_picture`.
Pictures pictures_of(const Layout& layout);

/// Fails the input if `size` has more than `max_pixels`; `what` is "the image" or "the output".
void check_pixel_limit(Size size, std::uint64_t max_pixels, std::string_view what);

/// A decoded image: (H, W) if gray, else (H, W, C).
Layout image_layout(ElementType type, Size size, int channels);

/// These change one property of a picture. The rank stays, except that a single picture gains or
/// loses its channel axis when it stops or starts being gray. New channels are colour and alpha, not bands.
Layout with_size(Layout layout, Size size);
Layout with_channels(Layout layout, int channels);
Layout with_type(Layout layout, ElementType type);

/// A stretch along the first axis. An array with no axes has one row.
struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = 1;
};

inline RowRange all_rows(const Layout& layout) {
  return {0, layout.shape.empty() ? 1 : layout.shape.front()};
}

inline Layout with_rows(Layout layout, RowRange rows) {
  if (!layout.shape.empty()) layout.shape.front() = rows.count;
  return layout;
}

/// Writes a shape as Python writes a tuple: "(3,)", "(2, 3)".
std::string to_string(const Shape& shape);

}  // namespace warpline
