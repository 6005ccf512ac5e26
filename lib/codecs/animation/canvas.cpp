#include "codecs/animation/canvas.h"

#include <algorithm>

#include "core/byte_order.h"

namespace warpline {

Canvas::Canvas(const Layout& layout)
    : size_(pictures_of(layout).size()),
      pixel_bytes_(pictures_of(layout).channels * static_cast<std::int64_t>(size_of(layout.type))),
      pixels_(layout.bytes()) {}

FrameArea Canvas::start_frame(FrameArea area, const Disposal& disposal) {
  dispose();
  area.size = {std::min(area.size.width, size_.width - area.left),
               std::min(area.size.height, size_.height - area.top)};
  area_ = area.size.width > 0 && area.size.height > 0 ? area : FrameArea();
  disposal_ = disposal;
  covered_.clear();
  for (std::int64_t y = 0; disposal.method == Disposal::Method::restore && y < area_.size.height; ++y)
    append(covered_, ByteView(at(area_.left, area_.top + y), area_.size.width * pixel_bytes_));
  return area_;
}

void Canvas::dispose() {
  const std::int64_t pitch = area_.size.width * pixel_bytes_;
  for (std::int64_t y = 0; y < area_.size.height; ++y) {
    std::uint8_t* row = at(area_.left, area_.top + y);
    if (disposal_.method == Disposal::Method::restore) std::copy_n(&covered_[y * pitch], pitch, row);
    if (disposal_.method != Disposal::Method::clear) continue;
    for (std::int64_t x = 0; x < pitch; x += pixel_bytes_)
      std::copy_n(disposal_.pixel.data(), pixel_bytes_, row + x);
  }
}

}  // namespace warpline
