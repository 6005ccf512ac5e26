#include "io/png.h"

#include <png.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "core/error.h"
#include "io/byte_order.h"
#include "io/metadata.h"

namespace warpline {
namespace {

/// Owns libpng's two structures, and turns its errors into InputError.
class Libpng {
 public:
  Libpng() {
    const png_error_ptr on_error = [](png_structp png, png_const_charp message) {
      auto& text = static_cast<Libpng*>(png_get_error_ptr(png))->message_;
      std::snprintf(text.data(), text.size(), "%s", message);
      png_longjmp(png, 1);
    };
    // Most warnings are about ancillary chunks. But zlib's verdict on the pixels is only a warning too,
    // where it comes after the last row.
    const png_error_ptr on_warning = [](png_structp png, png_const_charp message) {
      const std::string_view text = message;
      const bool is_surplus =
          text.ends_with("Too much image data") || text.ends_with("Extra compressed data");
      if (text.starts_with("IDAT: ") && !is_surplus && text.find("Too many IDATs") == std::string_view::npos)
        png_error(png, message);
    };
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
    if (png_ == nullptr) throw std::bad_alloc();
    info_ = png_create_info_struct(png_);
    png_set_user_limits(png_, kMaxSide, kMaxSide);
    png_set_option(png_, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_benign_errors(png_, 1);
  }
  Libpng(const Libpng&) = delete;
  Libpng& operator=(const Libpng&) = delete;
  ~Libpng() { png_destroy_read_struct(&png_, &info_, nullptr); }

  /// libpng leaves `calls` by longjmp, so nothing in it may need a destructor.
  template <typename Calls>
  void guard(Calls calls) {
    if (info_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) == 0) return calls(png_, info_);
    fail(ErrorCode::damaged, "PNG: {}", message_.data());
  }

 private:
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::array<char, 200> message_{};
};

class PngDecoder final : public Decoder {
 public:
  explicit PngDecoder(Buffer file) : file_(std::move(file)), unread_(file_.view()) {
    Size size;
    int channels = 0;
    bool is_16_bit = false;
    png_bytep profile = nullptr;
    png_uint_32 profile_bytes = 0;
    png_textp texts = nullptr;
    int text_count = 0;
    libpng_.guard([&](png_structp png, png_infop info) {
      png_set_read_fn(png, &unread_, read_bytes);
      png_read_info(png, info);
      size = {png_get_image_width(png, info), png_get_image_height(png, info)};
      is_16_bit = png_get_bit_depth(png, info) == 16;
      const unsigned color = png_get_color_type(png, info);
      const bool alpha = (color & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
      channels = ((color & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) + (alpha ? 1 : 0);
      png_charp name = nullptr;
      int compression = 0;
      png_get_iCCP(png, info, &name, &compression, &profile, &profile_bytes);
      png_get_text(png, info, &texts, &text_count);
    });
    for (const png_text& text : std::span(texts, text_count)) {
      if (text.key == kXmpKeyword && text.text != nullptr) xmp_ = as_bytes(text.text);
    }
    header_.layout = image_layout(is_16_bit ? ElementType::u16 : ElementType::u8, size, channels);
    header_.profile.assign(profile, profile + profile_bytes);
    scan_chunks();
    header_.orientation = exif_orientation(exif_);
  }

  Metadata metadata() const override { return {copy_of(exif_), copy_of(xmp_)}; }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    const std::int64_t height = pictures_of(header_.layout).height;
    const std::size_t pitch = header_.layout.bytes() / height;
    libpng_.guard([&](png_structp png, png_infop info) {
      png_set_expand(png);
      png_set_swap(png);
      const int passes = png_set_interlace_handling(png);
      png_read_update_info(png, info);
      if (png_get_rowbytes(png, info) != pitch) png_error(png, "the rows are not as long as the header says");
      for (int pass = 0; pass < passes; ++pass) {
        for (std::int64_t y = 0; y < height; ++y) png_read_row(png, destination + y * pitch, nullptr);
      }
      png_read_end(png, nullptr);
    });
  }

 private:
  static void read_bytes(png_structp png, png_bytep destination, std::size_t count) {
    auto& unread = *static_cast<ByteView*>(png_get_io_ptr(png));
    if (count > unread.size()) png_error(png, "the file ends early");
    std::memcpy(destination, unread.data(), count);
    unread = unread.subspan(count);
  }

  /// Finds what libpng tells only after the pixels (a late eXIf) or not at all (animation).
  void scan_chunks() {
    constexpr std::size_t kSignatureBytes = 8;
    constexpr std::size_t kFrameBytes = 12;
    for (ByteView rest = file_.view().subspan(kSignatureBytes); rest.size() >= kFrameBytes;) {
      const std::size_t length = read_number(rest, 0, 4, std::endian::big).value_or(0);
      if (length > rest.size() - kFrameBytes) return;
      const std::string_view type = as_text(rest.subspan(4, 4));
      const ByteView content = rest.subspan(8, length);
      if (type == "IEND") return;
      if (type == "eXIf") exif_ = without_exif_prefix(content);
      if (type == "acTL" && read_number(content, 0, 4, std::endian::big) > 1U)
        warnings_.emplace_back(kSeveralFrames);
      rest = rest.subspan(length + kFrameBytes);
    }
  }

  Buffer file_;
  ByteView unread_;
  ByteView exif_;
  ByteView xmp_;
  Libpng libpng_;
};

}  // namespace

std::unique_ptr<Decoder> open_png(Buffer file) {
  return std::make_unique<PngDecoder>(std::move(file));
}

}  // namespace warpline
