// libpng does not know animations, so each frame is put into a still PNG of its own, and decoded as such.

#include "codecs/png/apng.h"

#include <cmath>

#include "codecs/numbers.h"
#include "codecs/png/png.h"
#include "codecs/png/png_chunk.h"
#include "codecs/samples.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

/// Porter and Duff's "over" for a row of pixels whose last sample is alpha, with colours not premultiplied.
template <typename T>
void blend_over(std::span<const T> above, T* below, int channels) {
  constexpr double kOpaque = math::kFullScale<T>;
  for (const T* pixel = above.data(); pixel != above.data() + above.size();
       pixel += channels, below += channels) {
    const double own = pixel[channels - 1];
    if (own == 0) continue;
    const double seen = below[channels - 1] * (1 - own / kOpaque);
    for (int c = 0; c < channels - 1; ++c)
      below[c] = static_cast<T>(std::lround((pixel[c] * own + below[c] * seen) / (own + seen)));
    below[channels - 1] = static_cast<T>(std::lround(own + seen));
  }
}

class PngAnimation final : public Animation {
 public:
  PngAnimation(ByteView file, const PngChunks& chunks, const Layout& canvas, const Palette* palette)
      : chunks_(chunks) {
    layout = canvas;
    // Without alpha a cleared area gets the first colour of the palette, as in Pillow.
    if (palette != nullptr && !palette->entries.empty() &&
        (!has_alpha(layout) || palette->entries[0][3] == 0))
      std::ranges::copy(palette->entries[0], cleared_.pixel.begin());
    const ByteView control = chunks.find_sound("acTL").value_or(ByteView());
    plays = static_cast<int>(std::min<std::int64_t>(big_endian_at(control, 4, 4), INT32_MAX));
    try {
      find_frames(file.subspan(kPngSignature.size()), big_endian_at(control, 0, 4));
    } catch (const InputError& error) {
      // With no whole frame the file would pass for a still picture.
      if (frames_.empty()) fail(ErrorCode::damaged, "frame 0: {}", error.what());
      damage = error.what();
    }
    if (const auto warning = chunks.end_warning()) warnings.push_back(*warning);
  }

  void draw(std::size_t number, Canvas& canvas) override {
    const Frame& frame = frames_[number];
    const std::unique_ptr<Decoder> still = open_png(Buffer(still_file(frame)));
    const Layout& own = still->header().layout;
    const Buffer pixels = heap().allocate(own.bytes());
    still->decode(all_rows(own), pixels.data());

    const bool clears = frame.disposal == Disposal::Method::clear ||
                        (frame.disposal == Disposal::Method::restore && number == 0);
    const FrameArea area = canvas.start_frame(frame.area, clears ? cleared_ : Disposal{frame.disposal});
    const bool blends = frame.blends && number > 0 && has_alpha(layout);
    const int channels = pictures_of(layout).channels;
    visit_samples(own, pixels.data(), [&]<typename T>(std::span<T> samples) {
      const std::size_t length = area.size.width * channels;
      for (std::int64_t y = 0; y < area.size.height; ++y) {
        const std::span<const T> row = samples.subspan(y * length, length);
        auto* below = reinterpret_cast<T*>(canvas.at(area.left, area.top + y));
        if (blends) {
          blend_over(row, below, channels);
        } else {
          std::ranges::copy(row, below);
        }
      }
    });
  }

 private:
  struct Frame {
    FrameArea area;
    Disposal::Method disposal;
    bool blends;
    /// The chunks from the frame's fcTL to the next.
    ByteView chunks;
  };

  /// `count` is only what the file claims.
  void find_frames(ByteView rest, std::int64_t count) {
    std::int64_t next_number = 0;
    std::optional<PngChunk> control;
    bool has_pixels = false;
    while (std::ssize(frames_) < count) {
      const std::uint8_t* start = rest.data();
      const std::optional<PngChunk> chunk = PngChunk::take(rest);
      const std::string_view type = chunk ? chunk->type() : "";
      if (type == "fcTL" || type == "IEND" || !chunk) {
        // Where the file is cut, only the last frame's own data can tell whether it is whole.
        if (control && has_pixels) add_frame(control->sound_content(), {control->whole.data(), start});
        if (control && !has_pixels && chunk) fail(ErrorCode::damaged, "PNG: its pixels are missing");
        if (type != "fcTL" && std::ssize(frames_) < count)
          fail(ErrorCode::damaged, "PNG: the file ends early, where it should have {} frames", count);
        control = chunk;
        has_pixels = false;
      }
      if (std::ssize(frames_) < count && (type == "fcTL" || type == "fdAT") &&
          (chunk->content().size() < 4 || big_endian_at(chunk->content(), 0, 4) != next_number++))
        fail(ErrorCode::damaged, "PNG: a chunk is missing or out of order");
      has_pixels = has_pixels || type == "IDAT" || type == "fdAT";
    }
  }

  void add_frame(ByteView control, ByteView chunks) {
    constexpr std::size_t kControlBytes = 26;
    const FrameArea area{big_endian_at(control, 12, 4),
                         big_endian_at(control, 16, 4),
                         {big_endian_at(control, 4, 4), big_endian_at(control, 8, 4)}};
    const Size canvas = pictures_of(layout).size();
    if (control.size() != kControlBytes || big_endian_at(control, 24, 1) > 2 ||
        big_endian_at(control, 25, 1) > 1)
      fail(ErrorCode::damaged, "PNG: its fcTL chunk is broken");
    if (area.size.width < 1 || area.size.height < 1 || area.left + area.size.width > canvas.width ||
        area.top + area.size.height > canvas.height)
      fail(ErrorCode::damaged, "PNG: it does not lie on the canvas");
    frames_.push_back({area, static_cast<Disposal::Method>(control[24]), control[25] == 1, chunks});
    // The time is a fraction of seconds, in which a denominator of 0 stands for 100.
    const std::int64_t denominator = big_endian_at(control, 22, 2);
    milliseconds.push_back(1000 * static_cast<double>(big_endian_at(control, 20, 2)) /
                           static_cast<double>(denominator > 0 ? denominator : 100));
  }

  Bytes still_file(const Frame& frame) const {
    Bytes file = copy_of(as_bytes(kPngSignature));
    append_chunk(file, "IHDR",
                 {png_numbers({frame.area.size.width, frame.area.size.height}),
                  chunks_.find("IHDR").value_or(ByteView()).subspan(8)});
    for (const std::string_view type : {"cICP", "PLTE", "tRNS"}) {
      if (const auto content = chunks_.find(type)) append_chunk(file, type, {*content});
    }
    ByteView rest = frame.chunks;
    while (const std::optional<PngChunk> chunk = PngChunk::take(rest)) {
      if (chunk->type() == "IDAT") append(file, chunk->whole);
      if (chunk->type() == "fdAT") append_chunk(file, "IDAT", {chunk->sound_content().subspan(4)});
    }
    append_chunk(file, "IEND", {});
    return file;
  }

  const PngChunks& chunks_;
  std::vector<Frame> frames_;
  Disposal cleared_{Disposal::Method::clear};
};

}  // namespace

std::unique_ptr<Animation> find_png_animation(ByteView file, const PngChunks& chunks, const Layout& layout,
                                              const Palette* palette) {
  return std::make_unique<PngAnimation>(file, chunks, layout, palette);
}

}  // namespace warpline
