#pragma once

#include <array>

#include "core/buffer.h"
#include "core/layout.h"

namespace warpline {

/// The rectangle of a canvas that a frame covers.
struct FrameArea {
  std::int64_t left = 0;
  std::int64_t top = 0;
  Size size;
};

/// What becomes of a frame's area before the next frame is drawn.
struct Disposal {
  /// The methods stand in the order of their codes in an animated PNG.
  enum class Method { keep, clear, restore };

  Method method = Method::keep;
  /// The bytes of the pixel that `clear` fills the area with.
  std::array<std::uint8_t, 8> pixel{};
};

/// The picture that the frames of an animation are drawn on. It starts as zeros.
class Canvas {
 public:
  explicit Canvas(const Layout& layout);

  ByteView pixels() const { return pixels_; }
  std::uint8_t* at(std::int64_t x, std::int64_t y) {
    return pixels_.data() + (y * size_.width + x) * pixel_bytes_;
  }

  /// Disposes of the last frame, and notes how to dispose of the one that is drawn next. Returns the part of
  /// `area` that lies on the canvas.
  FrameArea start_frame(FrameArea area, const Disposal& disposal);

 private:
  void dispose();

  Size size_;
  std::int64_t pixel_bytes_;
  Bytes pixels_;
  FrameArea area_;
  Disposal disposal_;
  /// What the last frame has covered, if that is to be restored.
  Bytes covered_;
};

}  // namespace warpline
