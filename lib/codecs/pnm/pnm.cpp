#include "codecs/pnm/pnm.h"

#include <cmath>
#include <cstring>

#include "core/byte_order.h"
#include "core/error.h"
#include "core/text.h"
#include "kernels/common/sample.h"

namespace warpline {
namespace {

[[noreturn]] void fail_pnm_truncated() {
  fail(ErrorCode::damaged, "PNM: the file ends early");
}

/// Reads words between white space and comments.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  std::string_view next(std::size_t longest = std::string_view::npos) {
    while (!rest_.empty() && kSeparators.find(rest_.front()) != std::string_view::npos) skip_separator();
    if (rest_.empty()) fail_pnm_truncated();
    const std::string_view window = rest_.substr(0, longest);
    const std::string_view word = window.substr(0, window.find_first_of(kSeparators));
    rest_.remove_prefix(word.size());
    return word;
  }

  std::int64_t number(std::string_view what, std::int64_t least, std::int64_t most,
                      std::size_t digits = std::string_view::npos) {
    const auto value = parse_number<std::int64_t>(next(digits));
    if (!value || *value < least || *value > most)
      fail(ErrorCode::damaged, "PNM: {} is not a number from {} to {}", what, least, most);
    return *value;
  }

  /// What follows the one separator that ends a header.
  std::string_view raster() {
    if (!rest_.empty()) skip_separator();
    return rest_;
  }

 private:
  static constexpr std::string_view kSeparators = " \t\r\n\v\f#";

  void skip_separator() {
    const std::size_t last = rest_.front() == '#' ? rest_.find_first_of("\r\n") : 0;
    rest_.remove_prefix(last == std::string_view::npos ? rest_.size() : last + 1);
  }

  std::string_view rest_;
};

/// Returns the text from its magic number on, or nothing if it does not start with one.
std::string_view next_picture(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  const bool has_magic = text.size() > 2 && text[0] == 'P' &&
                         std::string_view("1234567fF").find(text[1]) != std::string_view::npos &&
                         kSpaces.find(text[2]) != std::string_view::npos;
  return has_magic ? text : std::string_view();
}

class PnmDecoder final : public Decoder {
 public:
  explicit PnmDecoder(Buffer file) : file_(std::move(file)), kind_(as_text(file_.view())[1]) {
    Words words(as_text(file_.view()).substr(2));
    size_.width = words.number("the width", 1, kMaxSide);
    size_.height = words.number("the height", 1, kMaxSide);
    ElementType type = ElementType::u8;
    if (kind_ == 'f' || kind_ == 'F') {
      const auto scale = parse_number<double>(words.next());
      if (!scale || *scale == 0 || !std::isfinite(*scale))
        fail(ErrorCode::damaged, "PFM: the scale is not a non-zero number");
      big_endian_floats_ = *scale > 0;
      type = ElementType::f32;
    } else if (kind_ != '1' && kind_ != '4') {
      maxval_ = words.number("the maxval", 1, 65535);
      if (maxval_ > 255) type = ElementType::u16;
    }
    header_.layout = image_layout(type, size_, kind_ == '3' || kind_ == '6' || kind_ == 'F' ? 3 : 1);
    raster_ = words.raster();
    // A plain sample takes at least a byte.
    const std::size_t least = kind_ == '4' ? bit_pitch() * size_.height
                                           : header_.layout.bytes() / (kind_ <= '3' ? size_of(type) : 1);
    if (raster_.size() < least) fail_pnm_truncated();
    // Only raw pictures may follow one another in a file.
    if (kind_ > '3') further_ = next_picture(raster_.substr(least));
    if (!further_.empty()) warnings_.emplace_back(kSeveralFrames);
  }

  Sequence sequence() const override {
    Sequence found{.has_unread_frames = !further_.empty()};
    for (std::string_view rest = further_; !rest.empty(); rest = after_first_picture(rest))
      ++found.further_pictures;
    return found;
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    if (kind_ == '4') return decode_packed_bits(destination);
    if (header_.layout.type == ElementType::f32) return decode_floats(destination);
    if (header_.layout.type == ElementType::u16)
      return decode_samples(reinterpret_cast<std::uint16_t*>(destination));
    decode_samples(destination);
  }

 private:
  /// A broken picture is the last, since nothing tells where it ends.
  std::string_view after_first_picture(std::string_view pictures) const try {
    return PnmDecoder(file_.part(file_.size() - pictures.size(), pictures.size())).further_;
  } catch (const InputError&) {
    return {};
  }

  std::size_t bit_pitch() const { return divide_up<std::size_t>(size_.width, 8); }

  void decode_packed_bits(std::uint8_t* pixels) const {
    const std::size_t pitch = bit_pitch();
    const ByteView bits = as_bytes(raster_);
    for (std::int64_t y = 0; y < size_.height; ++y) {
      for (std::int64_t x = 0; x < size_.width; ++x)
        *pixels++ = (bits[y * pitch + x / 8] & (0x80U >> (x % 8))) != 0 ? 0 : 255;
    }
  }

  void decode_floats(std::uint8_t* pixels) const {
    const std::size_t bytes = header_.layout.bytes();
    const std::size_t pitch = bytes / size_.height;
    const ByteView bottom_up = as_bytes(raster_);
    for (std::int64_t y = 0; y < size_.height; ++y)
      std::memcpy(pixels + y * pitch, &bottom_up[bytes - (y + 1) * pitch], pitch);
    if (big_endian_floats_) swap_bytes({pixels, bytes}, sizeof(float));
  }

  template <typename T>
  void decode_samples(T* first) const {
    const std::size_t bytes = header_.layout.bytes();
    const std::span<T> samples(first, bytes / sizeof(T));
    if (kind_ >= '5') {
      std::memcpy(first, raster_.data(), bytes);
      if (sizeof(T) > 1) swap_bytes({reinterpret_cast<std::uint8_t*>(first), bytes}, sizeof(T));
    } else {
      // In a bitmap 1 is black, and digits need no space between them.
      Words words(raster_);
      for (T& sample : samples)
        sample = kind_ == '1' ? 1 - words.number("a pixel", 0, 1, 1) : words.number("a sample", 0, maxval_);
    }
    if (maxval_ == math::kFullScale<T>) return;
    for (T& sample : samples)
      sample = math::to_sample<T>(sample / static_cast<double>(maxval_) * math::kFullScale<T>);
  }

  Buffer file_;
  char kind_;
  Size size_;
  std::int64_t maxval_ = 1;
  bool big_endian_floats_ = false;
  /// The rest of the file, if further pictures follow.
  std::string_view further_;
  std::string_view raster_;
};

}  // namespace

std::unique_ptr<Decoder> open_pnm(Buffer file) {
  return std::make_unique<PnmDecoder>(std::move(file));
}

}  // namespace warpline
