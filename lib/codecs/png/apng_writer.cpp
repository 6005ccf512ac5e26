#include "codecs/png/apng_writer.h"

#include <array>
#include <utility>

#include "codecs/animation/timed_file.h"
#include "codecs/png/png_chunk.h"
#include "codecs/png/png_writer.h"

namespace warpline {
namespace {

/// The time in seconds, as a numerator and a denominator of 16 bits each in one number. It is the last
/// convergent of the continued fraction that fits, and so exact for any time that a GIF or a PNG has given.
std::int64_t delay_fraction(double milliseconds) {
  constexpr std::int64_t kMost = UINT16_MAX;
  double rest = std::min<double>(milliseconds / 1000, kMost);
  std::array<std::int64_t, 2> before = {0, 1};
  std::array<std::int64_t, 2> last = {1, 0};
  while (rest <= kMost + 1) {
    const auto whole = static_cast<std::int64_t>(rest + 1e-6);
    const std::array next = {whole * last[0] + before[0], whole * last[1] + before[1]};
    if (std::max(next[0], next[1]) > kMost) break;
    before = std::exchange(last, next);
    rest = 1 / std::max(rest - static_cast<double>(whole), 1e-9);
  }
  return last[0] * (kMost + 1) + last[1];
}

class PngAnimationEncoder final : public SequenceEncoder {
 public:
  explicit PngAnimationEncoder(const Sequence& sequence) : count_(sequence.count), plays_(sequence.plays) {}

  Bytes encode(const Payload& picture, const EncodeOptions& options) const override {
    return TimedFile::pack(encode_png(picture, options), options.milliseconds);
  }

  void write(ByteView encoded, ByteSink& file) override {
    const TimedFile still(encoded);
    ByteView rest = still.bytes.subspan(kPngSignature.size());
    Bytes description;
    std::optional<PngChunk> chunk = PngChunk::take(rest);
    for (; chunk && chunk->type() != "IDAT"; chunk = PngChunk::take(rest)) {
      const std::string_view type = chunk->type();
      if (type == "IHDR" || type == "PLTE" || type == "tRNS") append(description, chunk->content());
    }
    Bytes part;
    if (written_ == 0 && chunk) {
      description_ = description;
      part.assign(still.bytes.data(), chunk->whole.data());
      append_chunk(part, "acTL", {png_numbers({count_, plays_})});
    }
    if (description != description_) fail_unlike_frame(written_);
    // The frame has the size of the canvas and no offset, and is neither disposed of nor blended.
    append_chunk(part, "fcTL",
                 {png_numbers({chunk_number_++}), ByteView(description).first(8),
                  png_numbers({0, 0, delay_fraction(still.milliseconds)}), Bytes{0, 0}});
    for (; chunk && chunk->type() == "IDAT"; chunk = PngChunk::take(rest)) {
      if (written_ == 0) {
        append(part, chunk->whole);
      } else {
        append_chunk(part, "fdAT", {png_numbers({chunk_number_++}), chunk->content()});
      }
    }
    if (++written_ == count_) append_chunk(part, "IEND", {});
    file.append(part);
  }

 private:
  std::int64_t count_;
  int plays_;
  std::int64_t written_ = 0;
  std::int64_t chunk_number_ = 0;
  /// The content of the chunks that say how pixels are stored, which all frames share. It starts with the
  /// size.
  Bytes description_;
};

}  // namespace

std::unique_ptr<SequenceEncoder> open_png_animation(const Sequence& sequence, std::uint64_t /*pixel_bytes*/) {
  return std::make_unique<PngAnimationEncoder>(sequence);
}

}  // namespace warpline
