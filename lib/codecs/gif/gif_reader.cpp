#include "codecs/gif/gif_reader.h"

#include <algorithm>

#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {

GifReader::GifReader(ByteView file) : unread_(file) {
  int error = 0;
  gif_.reset(DGifOpen(this, read_bytes, &error));
  if (!gif_) fail_with(error);
}

bool GifReader::seek_frame() {
  record_ = UNDEFINED_RECORD_TYPE;
  const auto read_record = [this] {
    // Some writers leave zeros between records, which viewers pass over.
    while (!unread_.empty() && unread_[0] == 0) unread_ = unread_.subspan(1);
    return DGifGetRecordType(gif_.get(), &record_) == GIF_OK;
  };
  while (read_record() && record_ == EXTENSION_RECORD_TYPE) {
    int kind = 0;
    GifByteType* block = nullptr;
    if (DGifGetExtension(gif_.get(), &kind, &block) != GIF_OK) return false;
    if (kind == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
      DGifExtensionToGCB(block[0], block + 1, &control_);
    const bool is_loop = kind == APPLICATION_EXT_FUNC_CODE && block != nullptr &&
                         as_text({block + 1, block[0]}) == "NETSCAPE2.0";
    while (block != nullptr) {
      if (DGifGetExtensionNext(gif_.get(), &block) != GIF_OK) return false;
      if (is_loop && block != nullptr && block[0] >= 3 && block[1] == 1) repeats_ = block[2] + 256 * block[3];
    }
  }
  return record_ == IMAGE_DESC_RECORD_TYPE;
}

const GifImageDesc& GifReader::read_descriptor() {
  if (DGifGetImageDesc(gif_.get()) != GIF_OK) fail_with(gif_->Error);
  if (gif_->Image.ColorMap == nullptr && gif_->SColorMap == nullptr) fail_with(D_GIF_ERR_NO_COLOR_MAP);
  return gif_->Image;
}

Palette GifReader::palette() const {
  const ColorMapObject* colors = gif_->Image.ColorMap != nullptr ? gif_->Image.ColorMap : gif_->SColorMap;
  Palette palette;
  for (const GifColorType& color : std::span(colors->Colors, colors->ColorCount))
    palette.entries.push_back({color.Red, color.Green, color.Blue, 255});
  if (const int transparent = control_.TransparentColor; transparent >= 0) {
    palette.entries.resize(std::max(colors->ColorCount, transparent + 1), {0, 0, 0, 255});
    palette.entries[transparent][3] = 0;
  }
  return palette;
}

ByteView GifReader::after_pixels() const {
  // A code of 12 bits gives fewer than 4,096 pixels.
  constexpr std::size_t kMostPixelsPerByte = 4096 * 8 / 12;
  // The codes come in blocks, each behind its length, up to an empty one.
  std::size_t end = 0;
  while (end < unread_.size() && unread_[end] != 0) end += 1 + unread_[end];
  if (end >= unread_.size() ||
      std::size_t{1} * gif_->Image.Width * gif_->Image.Height / kMostPixelsPerByte > end)
    fail(ErrorCode::damaged, "GIF: the file ends early");
  return unread_.subspan(end + 1);
}

void GifReader::read_rows(const RowTaker& take) {
  const GifImageDesc& frame = gif_->Image;
  Bytes row(frame.Width);
  const auto read_pass = [&](int first, int step) {
    for (int y = first; y < frame.Height && !row.empty(); y += step) {
      if (DGifGetLine(gif_.get(), row.data(), frame.Width) != GIF_OK) fail_with(gif_->Error);
      take(y, row);
    }
  };
  read_pass(0, frame.Interlace ? 8 : 1);
  for (int step = 8; frame.Interlace && step > 1; step /= 2) read_pass(step / 2, step);
}

void GifReader::fail_with(int error) const {
  const char* reason = unread_.empty() ? "the file ends early" : GifErrorString(error);
  fail(ErrorCode::damaged, "GIF: {}", reason != nullptr ? reason : "the data is corrupt");
}

int GifReader::read_bytes(GifFileType* gif, GifByteType* destination, int count) {
  auto& self = *static_cast<GifReader*>(gif->UserData);
  const ByteView taken = self.unread_.first(std::min<std::size_t>(count, self.unread_.size()));
  std::ranges::copy(taken, destination);
  self.unread_ = self.unread_.subspan(taken.size());
  return static_cast<int>(taken.size());
}

}  // namespace warpline
