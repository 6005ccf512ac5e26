#include "codecs/gif/gif.h"

#include <gif_lib.h>

#include <algorithm>

#include "codecs/resolution.h"
#include "core/error.h"

namespace warpline {
namespace {

class GifDecoder final : public Decoder {
 public:
  explicit GifDecoder(Buffer file) : file_(std::move(file)), unread_(file_.view()) {
    int error = 0;
    gif_.reset(DGifOpen(this, read_bytes, &error));
    if (!gif_) fail_with(error);
    if (!seek_frame()) fail_with(gif_->Error != 0 ? gif_->Error : D_GIF_ERR_NO_IMAG_DSCR);
    if (DGifGetImageDesc(gif_.get()) != GIF_OK) fail_with(gif_->Error);
    const GifImageDesc& frame = gif_->Image;
    const ColorMapObject* colors = frame.ColorMap != nullptr ? frame.ColorMap : gif_->SColorMap;
    if (colors == nullptr) fail_with(D_GIF_ERR_NO_COLOR_MAP);
    if (frame.Width < 1 || frame.Height < 1) fail_with(D_GIF_ERR_IMAGE_DEFECT);

    auto palette = std::make_shared<Palette>();
    for (const GifColorType& color : std::span(colors->Colors, colors->ColorCount)) {
      palette->entries.push_back({color.Red, color.Green, color.Blue, 255});
    }
    if (transparent_ >= 0) {
      palette->entries.resize(std::max(colors->ColorCount, transparent_ + 1), {0, 0, 0, 255});
      palette->entries[transparent_][3] = 0;
    }
    size_ = {std::max(gif_->SWidth, frame.Left + frame.Width),
             std::max(gif_->SHeight, frame.Top + frame.Height)};
    header_.layout = image_layout(ElementType::u8, size_, palette->channels());
    header_.palette = std::move(palette);
    // The byte is 0, or else says how wide a pixel is: (byte + 15) / 64 of its height.
    if (gif_->AspectByte != 0)
      header_.annotations.resolution = declared_resolution(64, gif_->AspectByte + 15, 0);
  }

  void check_length() const override {
    // A code of 12 bits gives fewer than 4,096 pixels.
    constexpr std::size_t kMostPixelsPerByte = 4096 * 8 / 12;
    // The codes come in blocks, each behind its length, up to an empty one.
    std::size_t end = 0;
    while (end < unread_.size() && unread_[end] != 0) end += 1 + unread_[end];
    if (end >= unread_.size() ||
        std::size_t{1} * gif_->Image.Width * gif_->Image.Height / kMostPixelsPerByte > end)
      fail(ErrorCode::damaged, "GIF: the file ends early");
  }

  std::size_t scratch_bytes() const override { return size_.width * size_.height; }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    check_length();
    const GifImageDesc frame = gif_->Image;
    Bytes indices(size_.width * size_.height, std::max(transparent_, 0));
    const auto read_rows = [&](int first, int step) {
      for (int y = first; y < frame.Height; y += step) {
        std::uint8_t* row = &indices[(frame.Top + y) * size_.width + frame.Left];
        if (DGifGetLine(gif_.get(), row, frame.Width) != GIF_OK) fail_with(gif_->Error);
      }
    };
    read_rows(0, frame.Interlace ? 8 : 1);
    for (int step = 8; frame.Interlace && step > 1; step /= 2) read_rows(step / 2, step);
    put_indices(indices, destination);
    if (seek_frame()) {
      warnings_.emplace_back(kSeveralFrames);
    } else if (record_ != TERMINATE_RECORD_TYPE) {
      warnings_.push_back(missing_end_warning("GIF"));
    } else if (!unread_.empty()) {
      warnings_.push_back(trailer_warning("GIF", unread_.size()));
    }
  }

 private:
  static int read_bytes(GifFileType* gif, GifByteType* destination, int count) {
    auto& self = *static_cast<GifDecoder*>(gif->UserData);
    const ByteView taken = self.unread_.first(std::min<std::size_t>(count, self.unread_.size()));
    std::ranges::copy(taken, destination);
    self.unread_ = self.unread_.subspan(taken.size());
    return static_cast<int>(taken.size());
  }

  [[noreturn]] void fail_with(int error) const {
    const char* reason = unread_.empty() ? "the file ends early" : GifErrorString(error);
    fail(ErrorCode::damaged, "GIF: {}", reason != nullptr ? reason : "the data is corrupt");
  }

  /// Passes the extensions before the next frame, noting its transparent colour. False if no frame follows.
  bool seek_frame() {
    record_ = UNDEFINED_RECORD_TYPE;
    while (DGifGetRecordType(gif_.get(), &record_) == GIF_OK && record_ == EXTENSION_RECORD_TYPE) {
      int kind = 0;
      GifByteType* block = nullptr;
      if (DGifGetExtension(gif_.get(), &kind, &block) != GIF_OK) return false;
      GraphicsControlBlock control{};
      if (kind == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
          DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK) {
        transparent_ = control.TransparentColor;
      }
      while (block != nullptr) {
        if (DGifGetExtensionNext(gif_.get(), &block) != GIF_OK) return false;
      }
    }
    return record_ == IMAGE_DESC_RECORD_TYPE;
  }

  Buffer file_;
  ByteView unread_;
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_{
      nullptr, [](GifFileType* gif) { DGifCloseFile(gif, nullptr); }};
  int transparent_ = NO_TRANSPARENT_COLOR;
  GifRecordType record_ = UNDEFINED_RECORD_TYPE;
  Size size_;
};

}  // namespace

std::unique_ptr<Decoder> open_gif(Buffer file) {
  return std::make_unique<GifDecoder>(std::move(file));
}

}  // namespace warpline
