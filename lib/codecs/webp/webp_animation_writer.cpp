// libwebp's own encoder of animations takes the frames one at a time, holds them all, and merges equal ones.

#include "codecs/webp/webp_animation_writer.h"

#include <webp/decode.h>
#include <webp/mux_types.h>

#include <cmath>

#include "codecs/animation/timed_file.h"
#include "codecs/numbers.h"
#include "codecs/webp/riff.h"
#include "codecs/webp/webp_writer.h"
#include "core/error.h"

namespace warpline {
namespace {

/// Appends each value in that many bytes.
void append_fields(Bytes& bytes, std::initializer_list<std::pair<std::size_t, std::uint64_t>> fields) {
  for (const auto& [width, value] : fields) append_number(bytes, width, std::endian::little, value);
}

class WebpAnimationEncoder final : public SequenceEncoder {
 public:
  explicit WebpAnimationEncoder(const Sequence& sequence) : count_(sequence.count), plays_(sequence.plays) {}

  Bytes encode(const Payload& picture, const EncodeOptions& options) const override {
    return TimedFile::pack(encode_webp(picture, options), options.milliseconds);
  }

  void write(ByteView encoded, ByteSink& file) override {
    constexpr std::size_t kRiffHeaderBytes = 12;
    const TimedFile still(encoded);
    WebPBitstreamFeatures features{};
    if (WebPGetFeatures(still.bytes.data(), still.bytes.size(), &features) != VP8_STATUS_OK)
      fail(ErrorCode::write_failed, "WebP: the picture cannot be encoded");
    if (written_ == 0) size_ = {features.width, features.height};
    if (size_ != Size{features.width, features.height}) fail_unlike_frame(written_);
    if (features.has_alpha != 0) flags_ |= ALPHA_FLAG;

    Bytes part = written_ == 0 ? file_header() : Bytes();
    Bytes pixels;
    for (ByteView rest = still.bytes.subspan(kRiffHeaderBytes); rest.size() > RiffChunk::kHeaderBytes;) {
      const RiffChunk chunk = RiffChunk::take(rest);
      if (chunk.name == "ALPH" || chunk.name == "VP8 " || chunk.name == "VP8L") {
        append(pixels, chunk.whole);
      } else if (written_ == 0 && chunk.name != "VP8X") {
        append(chunk.name == "ICCP" ? part : metadata_, chunk.whole);
        flags_ |= chunk.name == "ICCP" ? ICCP_FLAG : chunk.name == "EXIF" ? EXIF_FLAG : XMP_FLAG;
      }
    }
    if (written_ == 0) {
      append(part, as_bytes("ANIM"));
      append_fields(part, {{4, 6}, {4, 0}, {2, std::min<int>(plays_, UINT16_MAX)}});
    }
    append_frame(part, pixels, still.milliseconds);
    if (++written_ == count_) append(part, metadata_);
    file_bytes_ += part.size();
    if (file_bytes_ > UINT32_MAX - 1)
      fail(ErrorCode::too_large, "the animation takes more than the 4 GiB that webp holds; use `format` png");
    file.append(part);
    if (written_ == count_) file.rewrite_start(file_header());
  }

 private:
  /// Its size and its flags are right once all frames are written.
  Bytes file_header() const {
    Bytes header = copy_of(as_bytes("RIFF"));
    append_fields(header, {{4, file_bytes_ - RiffChunk::kHeaderBytes}});
    append(header, as_bytes("WEBPVP8X"));
    append_fields(header, {{4, 10}, {4, flags_}, {3, size_.width - 1}, {3, size_.height - 1}});
    return header;
  }

  void append_frame(Bytes& part, ByteView pixels, double milliseconds) {
    constexpr double kLongest = (1 << 24) - 1;
    constexpr unsigned kDoNotBlend = 2;
    // The ends of the frames are rounded, so that errors do not add up.
    const double start = std::round(elapsed_);
    elapsed_ += milliseconds;
    const auto duration = static_cast<std::uint64_t>(std::min(std::round(elapsed_) - start, kLongest));
    append(part, as_bytes("ANMF"));
    append_fields(part, {{4, 16 + pixels.size()},
                         {3, 0},
                         {3, 0},
                         {3, size_.width - 1},
                         {3, size_.height - 1},
                         {3, duration},
                         {1, kDoNotBlend}});
    append(part, pixels);
  }

  std::int64_t count_;
  int plays_;
  std::int64_t written_ = 0;
  std::uint64_t file_bytes_ = 0;
  Size size_;
  unsigned flags_ = ANIMATION_FLAG;
  double elapsed_ = 0;
  /// The first frame's EXIF and XMP chunks, which follow the last frame.
  Bytes metadata_;
};

}  // namespace

std::unique_ptr<SequenceEncoder> open_webp_animation(const Sequence& sequence,
                                                     std::uint64_t /*pixel_bytes*/) {
  return std::make_unique<WebpAnimationEncoder>(sequence);
}

}  // namespace warpline
