#include "codecs/gif/gif.h"

#include <algorithm>

#include "codecs/gif/gif_animation.h"
#include "codecs/gif/gif_reader.h"
#include "codecs/resolution.h"

namespace warpline {
namespace {

class GifDecoder final : public AnimatedDecoder {
 public:
  explicit GifDecoder(Buffer file) : file_(std::move(file)), reader_(file_.view()) {
    const GifFileType& gif = reader_.gif();
    if (!reader_.seek_frame()) reader_.fail_with(gif.Error != 0 ? gif.Error : D_GIF_ERR_NO_IMAG_DSCR);
    const GifImageDesc& frame = reader_.read_descriptor();
    if (frame.Width < 1 || frame.Height < 1) reader_.fail_with(D_GIF_ERR_IMAGE_DEFECT);
    size_ = {std::max(gif.SWidth, frame.Left + frame.Width), std::max(gif.SHeight, frame.Top + frame.Height)};
    header_.palette = std::make_shared<Palette>(reader_.palette());
    header_.layout = image_layout(ElementType::u8, size_, header_.palette->channels());
    // The byte is 0, or else says how wide a pixel is: (byte + 15) / 64 of its height.
    if (gif.AspectByte != 0) header_.annotations.resolution = declared_resolution(64, gif.AspectByte + 15, 0);
  }

  void check_length() const override { reader_.after_pixels(); }

  std::size_t scratch_bytes() const override { return size_.width * size_.height; }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    check_length();
    const GifImageDesc& frame = reader_.gif().Image;
    Bytes indices(size_.width * size_.height, std::max(reader_.control().TransparentColor, 0));
    reader_.read_rows([&](int y, ByteView row) {
      std::ranges::copy(row, &indices[(frame.Top + y) * size_.width + frame.Left]);
    });
    put_indices(indices, destination);
    if (reader_.seek_frame()) {
      warnings_.emplace_back(kSeveralFrames);
    } else if (!reader_.is_at_end_marker()) {
      warnings_.push_back(missing_end_warning("GIF"));
    } else if (!reader_.unread().empty()) {
      warnings_.push_back(trailer_warning("GIF", reader_.unread().size()));
    }
  }

 private:
  std::unique_ptr<Animation> find_animation() const override {
    return find_gif_animation(file_.view(), size_);
  }

  Buffer file_;
  GifReader reader_;
  Size size_;
};

}  // namespace

std::unique_ptr<Decoder> open_gif(Buffer file) {
  return std::make_unique<GifDecoder>(std::move(file));
}

}  // namespace warpline
