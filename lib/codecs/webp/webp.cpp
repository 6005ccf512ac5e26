#include "codecs/webp/webp.h"

#include <webp/decode.h>
#include <webp/demux.h>

#include <cstring>

#include "codecs/metadata/exif.h"
#include "codecs/zero_tail.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

class WebpDecoder final : public Decoder {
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
    const std::size_t end = 8 + std::size_t{read_number(file_.view(), 4, 4, std::endian::little).value_or(0)};
    if (end < file_.size()) warnings_.push_back(trailer_warning("WebP", file_.size() - end));
    if (frame_.num_frames > 1) warnings_.emplace_back(kSeveralFrames);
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
    const auto decodes = [&](ByteView data) {
      return start < bytes && decode_into(data.data(), data.size(), destination + start, bytes - start,
                                          static_cast<int>(pitch)) != nullptr;
    };
    // A flat picture may truly end in zeros, but then it needs them all.
    if (const ByteView data = bitstream();
        has_zero_tail(data) && decodes(data.first(data.size() - kZeroTailBytes)))
      fail(ErrorCode::damaged, "WebP: the picture's data ends in zeros");
    if (!decodes({frame_.fragment.bytes, frame_.fragment.size}))
      fail(ErrorCode::damaged, "WebP: the picture's data is damaged");
  }

 private:
  /// The content of the frame's last chunk, which comes after any alpha.
  ByteView bitstream() const {
    ByteView rest(frame_.fragment.bytes, frame_.fragment.size);
    while (rest.size() > 8) {
      const std::size_t size = read_number(rest, 4, 4, std::endian::little).value_or(0);
      if (as_text(rest).starts_with("VP8")) return rest.subspan(8, std::min(size, rest.size() - 8));
      rest = rest.subspan(std::min(8 + size + size % 2, rest.size()));
    }
    return {};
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
