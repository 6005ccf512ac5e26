#include "codecs/stb/stb.h"

#include <stb_image.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "codecs/numbers.h"
#include "codecs/samples.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

/// Feeds stb_image a file, and notices when it wants more than there is.
class Feed {
 public:
  /// stb_image 2.27 loops for ever on the zeros that it makes up after the end of an HDR file; with
  /// `pad_with_ones` it gets runs of length 1 instead.
  Feed(ByteView file, bool pad_with_ones) : rest_(file), pad_with_ones_(pad_with_ones) {}

  bool overran() const { return overran_; }

  static stbi_io_callbacks callbacks() {
    return {[](void* feed, char* data, int size) { return static_cast<Feed*>(feed)->read(data, size); },
            [](void* feed, int count) { static_cast<Feed*>(feed)->take(count); },
            [](void* feed) { return static_cast<Feed*>(feed)->rest_.empty() ? 1 : 0; }};
  }

 private:
  ByteView take(int count) {
    const ByteView taken = rest_.first(std::min<std::size_t>(std::max(count, 0), rest_.size()));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  int read(char* data, int size) {
    // The first read fills stb_image's own buffer. A refill of that may come up short; no other read may.
    if (own_buffer_ == nullptr) own_buffer_ = data;
    const ByteView taken = take(size);
    std::ranges::copy(taken, data);
    if (std::ssize(taken) >= (data == own_buffer_ ? 1 : size)) return static_cast<int>(taken.size());
    overran_ = true;
    if (!pad_with_ones_) return static_cast<int>(taken.size());
    std::memset(data, 1, size);
    return size;
  }

  ByteView rest_;
  bool pad_with_ones_;
  bool overran_ = false;
  const char* own_buffer_ = nullptr;
};

/// What a format's own header says that stb_image does not.
struct Hints {
  std::string_view name;
  ElementType type = ElementType::u8;
  /// The bytes of one pixel as it is stored, and the most pixels that one run gives.
  std::size_t pixel_bytes = 4;
  std::size_t longest_run = 1;
  bool drops_alpha = false;
  bool is_premultiplied = false;
  bool is_right_to_left = false;
  /// If set, stb_image is given the indices as a gray picture.
  std::shared_ptr<const Palette> palette;
};

class StbDecoder final : public Decoder {
 public:
  StbDecoder(Buffer file, Hints hints) : file_(std::move(file)), hints_(std::move(hints)) {
    int width = 0;
    int height = 0;
    if (file_.size() > INT_MAX) fail(ErrorCode::too_large, "{}: files over 2 GiB are not read", hints_.name);
    const bool is_read =
        stbi_info_from_memory(file_.data(), static_cast<int>(file_.size()), &width, &height, &channels_) != 0;
    if (!is_read || width < 1 || height < 1 || channels_ < 1 || channels_ > 4)
      fail(ErrorCode::damaged, "{}: the header is damaged", hints_.name);
    if (hints_.drops_alpha && channels_ % 2 == 0) --channels_;
    header_.palette = hints_.palette;
    header_.layout = image_layout(hints_.type, {width, height},
                                  header_.palette ? std::max(header_.palette->channels(), 3) : channels_);
    if (hints_.type == ElementType::f32) header_.annotations.white = White::linear;
  }

  void check_length() const override {
    if (pictures_of(header_.layout).pixels() / hints_.longest_run * hints_.pixel_bytes > file_.size())
      fail(ErrorCode::damaged, "{}: the file ends early", hints_.name);
  }

  /// stb_image decodes into memory of its own, and once more to drop a channel.
  std::size_t scratch_bytes() const override { return header_.layout.bytes() * (hints_.drops_alpha ? 3 : 1); }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    check_length();
    const Pictures expected = pictures_of(header_.layout);
    const bool has_floats = hints_.type == ElementType::f32;
    Feed feed(file_.view(), has_floats);
    int width = 0;
    int height = 0;
    int stored_channels = 0;
    const stbi_io_callbacks callbacks = Feed::callbacks();
    const auto load = [&](auto function) -> void* {
      return function(&callbacks, &feed, &width, &height, &stored_channels, channels_);
    };
    const std::unique_ptr<void, void (*)(void*)> pixels(
        has_floats ? load(stbi_loadf_from_callbacks) : load(stbi_load_from_callbacks), stbi_image_free);
    if (feed.overran()) fail(ErrorCode::damaged, "{}: the file ends early", hints_.name);
    if (!pixels) {
      const char* stated = stbi_failure_reason();
      const std::string_view reason = stated != nullptr && *stated != 0 ? stated : "the data is corrupt";
      if (reason == "outofmem") throw std::bad_alloc();
      fail(reason == "too large" ? ErrorCode::too_large : ErrorCode::damaged, "{}: {}", hints_.name, reason);
    }
    if (Size{width, height} != expected.size())
      fail(ErrorCode::damaged, "{}: the picture is not of the header's size", hints_.name);
    const std::span bytes(static_cast<std::uint8_t*>(pixels.get()),
                          expected.pixels() * channels_ * size_of(hints_.type));
    if (hints_.is_right_to_left) {
      // Reversing whole rows reverses each pixel's bytes too, which the second swap undoes.
      swap_bytes(bytes, bytes.size() / height);
      swap_bytes(bytes, channels_);
    }
    if (header_.palette) return put_indices(bytes, destination);
    std::ranges::copy(bytes, destination);
    if (hints_.is_premultiplied && has_alpha(header_.layout))
      undo_premultiplying(header_.layout, destination);
  }

 private:
  Buffer file_;
  Hints hints_;
  /// The channels that stb_image is asked for.
  int channels_ = 0;
};

constexpr std::size_t kTgaHeaderBytes = 18;
constexpr std::uint32_t kTgaRunLengthFlag = 8;

/// What the extension area of version 2 says of alpha, if there is one: below 3 there is none, and 4 is
/// premultiplied.
std::optional<std::uint32_t> tga_attributes_type(ByteView file) {
  constexpr std::size_t kFooterBytes = 26;
  constexpr std::size_t kTypeOffset = 494;
  if (file.size() < kFooterBytes || as_text(file.last(18)).substr(0, 16) != "TRUEVISION-XFILE")
    return std::nullopt;
  const std::size_t area = little_endian_at(file, file.size() - kFooterBytes, 4);
  return area == 0 ? std::nullopt : read_number(file, area + kTypeOffset, 1, std::endian::little);
}

/// Takes the colour map out of a file of 8-bit indices, which becomes a gray picture of the indices.
std::shared_ptr<const Palette> extract_tga_palette(Buffer& file) {
  const ByteView bytes = file.view();
  const std::size_t start = kTgaHeaderBytes + bytes[0];
  const std::size_t first = little_endian_at(bytes, 3, 2);
  const std::size_t count = little_endian_at(bytes, 5, 2);
  const auto width = divide_up<std::size_t>(bytes[7], 8);
  if (width < 2 || width > 4 || count == 0) fail(ErrorCode::damaged, "TGA: the header is damaged");
  if (start + count * width > bytes.size()) fail(ErrorCode::damaged, "TGA: the file ends early");
  auto palette = std::make_shared<Palette>();
  palette->entries.assign(std::min(first + count, Palette::kMostEntries), {0, 0, 0, 255});
  for (std::size_t i = first; i < palette->entries.size(); ++i) {
    const std::uint32_t color = little_endian_at(bytes, start + (i - first) * width, width);
    const unsigned bits = width == 2 ? 5 : 8;
    const unsigned top = (1U << bits) - 1;
    for (unsigned c = 0; c < 3; ++c) palette->entries[i][c] = (color >> ((2 - c) * bits) & top) * 255 / top;
    if (width == 4) palette->entries[i][3] = color >> 24U;
  }
  // The header has no place to declare a map's alpha, and writers that mean none leave it 0.
  if (std::ranges::all_of(palette->entries, [](const Palette::Entry& entry) { return entry[3] == 0; })) {
    for (Palette::Entry& entry : palette->entries) entry[3] = 255;
  }
  Bytes gray = copy_of(bytes.first(start));
  append(gray, bytes.subspan(start + count * width));
  std::fill_n(&gray[3], 5, 0);
  gray[1] = 0;
  gray[2] |= 2U;
  file = Buffer(std::move(gray));
  return palette;
}

}  // namespace

std::unique_ptr<Decoder> open_hdr(Buffer file) {
  const std::string_view text = as_text(file.view());
  const std::size_t end = text.find("\n\n");
  const std::string_view size = end == std::string_view::npos ? "" : text.substr(end + 2, 3);
  if (text.substr(0, end).find("FORMAT=32-bit_rle_xyze") != std::string_view::npos)
    fail(ErrorCode::unsupported, "HDR: XYZE pictures are not read");
  if (size == "+Y " || size == "+X " || size == "-X ")
    fail(ErrorCode::unsupported, "HDR: only rows from the top down are read");
  // Each of a pixel's four bytes has runs of its own, of two bytes.
  return std::make_unique<StbDecoder>(
      std::move(file), Hints{.name = "HDR", .type = ElementType::f32, .pixel_bytes = 8, .longest_run = 127});
}

std::unique_ptr<Decoder> open_tga(Buffer file) {
  const std::uint32_t kind = little_endian_at(file.view(), 2, 1);
  const std::uint32_t bits = little_endian_at(file.view(), 16, 1);
  const std::uint32_t descriptor = little_endian_at(file.view(), 17, 1);
  if (bits == 1) fail(ErrorCode::unsupported, "TGA: 1-bit pictures are not read");
  const bool has_map = (kind & ~kTgaRunLengthFlag) == 1;
  const std::uint32_t attributes =
      tga_attributes_type(file.view()).value_or((descriptor & 0xFU) != 0 ? 3 : 0);
  Hints hints{.name = "TGA",
              .pixel_bytes = divide_up(bits, 8U),
              .longest_run = (kind & kTgaRunLengthFlag) != 0 ? 128U : 1U,
              .drops_alpha = attributes < 3 && !has_map,
              .is_premultiplied = attributes == 4,
              .is_right_to_left = (descriptor & 0x10U) != 0};
  if (has_map && bits == 8) hints.palette = extract_tga_palette(file);
  return std::make_unique<StbDecoder>(std::move(file), std::move(hints));
}

bool looks_like_tga(ByteView head) {
  const std::uint32_t kind = little_endian_at(head, 2, 1) & ~kTgaRunLengthFlag;
  const std::uint32_t bits = little_endian_at(head, 16, 1);
  return head.size() >= kTgaHeaderBytes && head[1] <= 1 && kind >= 1 && kind <= 3 &&
         little_endian_at(head, 12, 2) > 0 && little_endian_at(head, 14, 2) > 0 &&
         (bits == 1 || bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32);
}

}  // namespace warpline
