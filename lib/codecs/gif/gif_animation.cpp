#include "codecs/gif/gif_animation.h"

#include "codecs/gif/gif_reader.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

class GifAnimation final : public Animation {
 public:
  GifAnimation(ByteView file, Size size) : file_(file) {
    try {
      for (ByteView rest = GifReader(file).unread(); find_frame(rest);) {
      }
    } catch (const InputError& error) {
      damage = error.what();
    }
    layout = image_layout(ElementType::u8, size, channels_);
  }

  void draw(std::size_t number, Canvas& canvas) override {
    GifReader reader(file_);
    reader.skip_to(frames_[number].start);
    reader.seek_frame();
    const GifImageDesc& frame = reader.read_descriptor();
    const Palette palette = reader.palette();
    const int transparent = reader.control().TransparentColor;
    if (number == 0) fill(canvas, palette.entries[std::max(transparent, 0)]);
    const FrameArea area = canvas.start_frame({frame.Left, frame.Top, {frame.Width, frame.Height}},
                                              disposal_of(number, reader, palette));
    reader.read_rows([&](int y, ByteView indices) {
      if (y >= area.size.height) return;
      palette.check(indices);
      std::uint8_t* pixel = canvas.at(area.left, area.top + y);
      for (const std::uint8_t index : indices.first(area.size.width)) {
        if (index != transparent) std::copy_n(palette.entries[index].begin(), channels_, pixel);
        pixel += channels_;
      }
    });
  }

 private:
  struct Frame {
    /// The file from the frame's extensions on.
    ByteView start;
    int disposal;
  };

  /// Notes the frame that `rest` starts with, and passes it. False if there is none.
  bool find_frame(ByteView& rest) {
    // giflib keeps something of each frame that it has read, so each gets a reader of its own.
    GifReader reader(file_);
    reader.skip_to(rest);
    if (!reader.seek_frame()) {
      note_end(reader, rest);
      return false;
    }
    reader.read_descriptor();
    const ByteView next = reader.after_pixels();
    // Later frames show what lies under their transparent pixels, so only the first can bring alpha.
    Palette palette = reader.palette();
    if (frames_.empty()) {
      // The file counts the plays after the first.
      if (const auto repeats = reader.repeats()) plays = *repeats == 0 ? 0 : *repeats + 1;
    } else {
      for (Palette::Entry& entry : palette.entries) entry[3] = 255;
    }
    channels_ = std::max(channels_, palette.channels());
    // As in Pillow, a frame that names no disposal has that of the frame before it.
    const int named = reader.control().DisposalMode;
    frames_.push_back(
        {rest, named != DISPOSAL_UNSPECIFIED || frames_.empty() ? named : frames_.back().disposal});
    milliseconds.push_back(10.0 * reader.control().DelayTime);
    rest = next;
    return true;
  }

  /// Anything may follow a still picture, unless it is the start of a frame's timing.
  void note_end(const GifReader& reader, ByteView rest) {
    if (reader.is_at_end_marker()) {
      if (!reader.unread().empty())
        warnings.push_back(Decoder::trailer_warning("GIF", reader.unread().size()));
    } else if (std::ranges::all_of(rest, std::logical_not()) ||
               (frames_.size() == 1 && !as_text(rest).starts_with("!\xF9"))) {
      warnings.push_back(fmt::format("GIF: the end marker is missing, so frames after frame {} may be lost",
                                     frames_.size() - 1));
    } else {
      reader.fail_with(reader.gif().Error);
    }
  }

  void fill(Canvas& canvas, const Palette::Entry& color) const {
    for (std::size_t at = 0; at < canvas.pixels().size(); at += channels_)
      std::copy_n(color.begin(), channels_, canvas.at(0, 0) + at);
  }

  Disposal disposal_of(std::size_t number, const GifReader& reader, const Palette& palette) const {
    const int method = frames_[number].disposal;
    const int transparent = reader.control().TransparentColor;
    if (method < DISPOSE_BACKGROUND) return {};
    if (method > DISPOSE_BACKGROUND)
      return {number > 0 || transparent >= 0 ? Disposal::Method::restore : Disposal::Method::keep};
    const GifFileType& gif = reader.gif();
    const int index = transparent >= 0 ? transparent : gif.SColorMap != nullptr ? gif.SBackGroundColor : 0;
    Disposal disposal{Disposal::Method::clear};
    std::ranges::copy(palette.entries[index < std::ssize(palette.entries) ? index : 0],
                      disposal.pixel.begin());
    return disposal;
  }

  ByteView file_;
  std::vector<Frame> frames_;
  int channels_ = 1;
};

}  // namespace

std::unique_ptr<Animation> find_gif_animation(ByteView file, Size size) {
  return std::make_unique<GifAnimation>(file, size);
}

}  // namespace warpline
