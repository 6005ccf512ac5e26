#include "codecs/webp/webp.h"

#include <webp/decode.h>
#include <webp/demux.h>

#include <cstring>

#include "codecs/animation/animated_decoder.h"
#include "codecs/metadata/exif.h"
#include "codecs/numbers.h"
#include "codecs/webp/riff.h"
#include "codecs/zero_tail.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

/// Fails a frame whose data has been overwritten with zeros at its end. A flat picture may truly end in
/// zeros, but then it needs them all.
void check_frame_tail(const WebPData& frame) {
  for (ByteView rest(frame.bytes, frame.size); rest.size() > RiffChunk::kHeaderBytes;) {
    const RiffChunk chunk = RiffChunk::take(rest);
    if (!chunk.name.starts_with("VP8") || !has_zero_tail(chunk.content)) continue;
    const std::unique_ptr<void, void (*)(void*)> pixels(
        WebPDecodeRGB(chunk.content.data(), chunk.content.size() - kZeroTailBytes, nullptr, nullptr),
        WebPFree);
    if (pixels) fail(ErrorCode::damaged, "WebP: the picture's data ends in zeros");
  }
}

class WebpAnimation final : public Animation {
 public:
  WebpAnimation(ByteView file, const WebPDemuxer* chunks, const Layout& canvas)
      : file_{file.data(), file.size()} {
    layout = canvas;
    plays = static_cast<int>(WebPDemuxGetI(chunks, WEBP_FF_LOOP_COUNT));
    WebPIterator frame{};
    for (int found = WebPDemuxGetFrame(chunks, 1, &frame); found != 0; found = WebPDemuxNextFrame(&frame)) {
      milliseconds.push_back(frame.duration);
      frames_.push_back(frame.fragment);
    }
  }

  void draw(std::size_t number, Canvas& canvas) override {
    if (number == 0) decoder_.reset(WebPAnimDecoderNew(&file_, nullptr));
    check_frame_tail(frames_[number]);
    std::uint8_t* rgba = nullptr;
    if (int time = 0; !decoder_ || WebPAnimDecoderGetNext(decoder_.get(), &rgba, &time) == 0)
      fail(ErrorCode::damaged, "WebP: the picture's data is damaged");
    const Pictures shape = pictures_of(layout);
    std::uint8_t* pixels = canvas.at(0, 0);
    for (std::int64_t i = 0; i < shape.pixels(); ++i)
      pixels = std::copy_n(rgba + 4 * i, shape.channels, pixels);
  }

 private:
  WebPData file_;
  std::vector<WebPData> frames_;
  /// It holds two canvases, so it is made only once pixels are asked for.
  std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder_{nullptr, WebPAnimDecoderDelete};
};

class WebpDecoder final : public AnimatedDecoder {
 public:
  explicit WebpDecoder(Buffer file) : file_(std::move(file)) {
    const WebPData data{file_.data(), file_.size()};
    WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
    chunks_.reset(WebPDemuxPartial(&data, &state));
    WebPBitstreamFeatures features{};
    if (!chunks_ || state != WEBP_DEMUX_DONE ||
        WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK ||
        WebPDemuxGetFrame(chunks_.get(), 1, &frame_) == 0) {
      const bool is_short = read_number(file_.view(), 4, 4, std::endian::little) > file_.size() - 8;
      fail(ErrorCode::damaged, "WebP: {}", is_short ? "the file ends early" : "the header is damaged");
    }
    header_.layout =
        image_layout(ElementType::u8, {features.width, features.height}, features.has_alpha != 0 ? 4 : 3);
    header_.orientation = exif_orientation(chunk("EXIF"));
    header_.profile = chunk("ICCP").empty() ? exif_profile(chunk("EXIF")) : copy_of(chunk("ICCP"));
    header_.annotations.resolution = exif_resolution(chunk("EXIF"));
    constexpr int kLosslessFormat = 2;
    header_.storage.is_lossless_webp =
        WebPGetFeatures(frame_.fragment.bytes, frame_.fragment.size, &features) == VP8_STATUS_OK &&
        features.format == kLosslessFormat;
    const std::size_t end = 8 + std::size_t{little_endian_at(file_.view(), 4, 4)};
    if (end < file_.size()) warnings_.push_back(trailer_warning("WebP", file_.size() - end));
  }

  Metadata metadata() const override {
    return {copy_of(without_exif_prefix(chunk("EXIF"))), copy_of(chunk("XMP "))};
  }

  /// Lossless pixels, and the alpha of lossy ones, are decoded whole, as ARGB.
  std::size_t scratch_bytes() const override {
    return header_.storage.is_lossless_webp || has_alpha(header_.layout)
               ? 5 * pictures_of(header_.layout).pixels()
               : 0;
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    const Pictures shape = pictures_of(header_.layout);
    const std::size_t bytes = header_.layout.bytes();
    const std::int64_t pitch = shape.width * shape.channels;
    if (Size{frame_.width, frame_.height} != shape.size()) std::memset(destination, 0, bytes);
    // The demuxer has checked that the frame lies on the canvas.
    const std::size_t start = frame_.y_offset * pitch + frame_.x_offset * shape.channels;
    const auto decode_into = shape.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
    check_frame_tail(frame_.fragment);
    if (start >= bytes || decode_into(frame_.fragment.bytes, frame_.fragment.size, destination + start,
                                      bytes - start, static_cast<int>(pitch)) == nullptr)
      fail(ErrorCode::damaged, "WebP: the picture's data is damaged");
    if (frame_.num_frames > 1) warnings_.emplace_back(kSeveralFrames);
  }

 private:
  std::unique_ptr<Animation> find_animation() const override {
    if (frame_.num_frames == 1) return nullptr;
    return std::make_unique<WebpAnimation>(file_.view(), chunks_.get(), header_.layout);
  }

  ByteView chunk(const char* name) const {
    WebPChunkIterator found{};
    return WebPDemuxGetChunk(chunks_.get(), name, 1, &found) != 0
               ? ByteView(found.chunk.bytes, found.chunk.size)
               : ByteView();
  }

  Buffer file_;
  std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> chunks_{nullptr, WebPDemuxDelete};
  WebPIterator frame_{};
};

}  // namespace

std::unique_ptr<Decoder> open_webp(Buffer file) {
  return std::make_unique<WebpDecoder>(std::move(file));
}

}  // namespace warpline
