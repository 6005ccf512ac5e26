#include "io/stb.h"

#include <stb_image.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "core/error.h"
#include "io/byte_order.h"

namespace warpline {
namespace {

std::uint32_t little(ByteView bytes, std::size_t offset, std::size_t width) {
  return read_number(bytes, offset, width, std::endian::little).value_or(0);
}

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
  /// 0 takes stb_image's count.
  int channels = 0;
  bool is_right_to_left = false;
};

class StbDecoder final : public Decoder {
 public:
  StbDecoder(Buffer file, const Hints& hints)
      : file_(std::move(file)), name_(hints.name), is_right_to_left_(hints.is_right_to_left) {
    int width = 0;
    int height = 0;
    int channels = 0;
    if (file_.size() > INT_MAX) fail(ErrorCode::too_large, "{}: files over 2 GiB are not read", name_);
    const bool is_read =
        stbi_info_from_memory(file_.data(), static_cast<int>(file_.size()), &width, &height, &channels) != 0;
    if (!is_read || width < 1 || height < 1 || channels < 1 || channels > 4) {
      fail(ErrorCode::damaged, "{}: the header is damaged, or of a kind that is not read", name_);
    }
    header_.layout =
        image_layout(hints.type, {width, height}, hints.channels != 0 ? hints.channels : channels);
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    const Pictures expected = pictures_of(header_.layout);
    const ElementType type = header_.layout.type;
    Feed feed(file_.view(), type == ElementType::f32);
    int width = 0;
    int height = 0;
    int stored_channels = 0;
    const stbi_io_callbacks callbacks = Feed::callbacks();
    const auto load = [&](auto function) -> void* {
      return function(&callbacks, &feed, &width, &height, &stored_channels, expected.channels);
    };
    const std::unique_ptr<void, void (*)(void*)> pixels(
        type == ElementType::f32   ? load(stbi_loadf_from_callbacks)
        : type == ElementType::u16 ? load(stbi_load_16_from_callbacks)
                                   : load(stbi_load_from_callbacks),
        stbi_image_free);
    if (feed.overran()) fail(ErrorCode::damaged, "{}: the file ends early", name_);
    if (!pixels) {
      const char* stated = stbi_failure_reason();
      const std::string_view reason = stated != nullptr && *stated != 0 ? stated : "the data is corrupt";
      fail(reason == "too large" || reason == "outofmem" ? ErrorCode::too_large : ErrorCode::damaged,
           "{}: {}", name_, reason);
    }
    if (Size{width, height} != expected.size())
      fail(ErrorCode::damaged, "{}: the picture is not of the header's size", name_);
    std::memcpy(destination, pixels.get(), header_.layout.bytes());
    if (!is_right_to_left_) return;
    // Reversing whole rows reverses each pixel's bytes too, which the second swap undoes.
    const std::span bytes(destination, header_.layout.bytes());
    swap_bytes(bytes, bytes.size() / height);
    swap_bytes(bytes, expected.channels);
  }

 private:
  Buffer file_;
  std::string_view name_;
  bool is_right_to_left_;
};

}  // namespace

std::unique_ptr<Decoder> open_psd(Buffer file) {
  constexpr std::uint32_t kRgbMode = 3;
  const auto field = [&](std::size_t offset) {
    return read_number(file.view(), offset, 2, std::endian::big);
  };
  if (field(24).value_or(kRgbMode) != kRgbMode)
    fail(ErrorCode::unsupported, "PSD: only RGB documents are read");
  const Hints hints{.name = "PSD",
                    .type = field(22) == 16U ? ElementType::u16 : ElementType::u8,
                    .channels = field(12) > 3U ? 4 : 3};
  return std::make_unique<StbDecoder>(std::move(file), hints);
}

std::unique_ptr<Decoder> open_hdr(Buffer file) {
  return std::make_unique<StbDecoder>(std::move(file), Hints{.name = "HDR", .type = ElementType::f32});
}

std::unique_ptr<Decoder> open_tga(Buffer file) {
  if (little(file.view(), 16, 1) == 1) fail(ErrorCode::unsupported, "TGA: 1-bit pictures are not read");
  const Hints hints{.name = "TGA", .is_right_to_left = (little(file.view(), 17, 1) & 0x10U) != 0};
  return std::make_unique<StbDecoder>(std::move(file), hints);
}

bool looks_like_tga(ByteView head) {
  constexpr std::uint32_t kRunLengthFlag = 8;
  const std::uint32_t kind = little(head, 2, 1) & ~kRunLengthFlag;
  const std::uint32_t bits = little(head, 16, 1);
  return head.size() >= 18 && head[1] <= 1 && kind >= 1 && kind <= 3 && little(head, 12, 2) > 0 &&
         little(head, 14, 2) > 0 &&
         (bits == 1 || bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32);
}

}  // namespace warpline
