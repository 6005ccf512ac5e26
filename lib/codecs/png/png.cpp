#include "codecs/png/png.h"

#include <png.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "codecs/color/named_colors.h"
#include "codecs/metadata/exif.h"
#include "codecs/numbers.h"
#include "codecs/png/apng.h"
#include "codecs/png/png_chunks.h"
#include "codecs/png/png_decode_plan.h"
#include "codecs/png/png_plain.h"
#include "codecs/resolution.h"
#include "codecs/samples.h"
#include "core/byte_order.h"
#include "core/error.h"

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
    png_set_benign_errors(png_, 1);
    // Some writers declare a smaller window than they use. libdeflate and Pillow do not go by it either.
    png_set_option(png_, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
  }
  Libpng(const Libpng&) = delete;
  Libpng& operator=(const Libpng&) = delete;
  ~Libpng() { png_destroy_read_struct(&png_, &info_, nullptr); }

  /// libpng leaves `calls` by longjmp, so nothing in it may need a destructor.
  template <typename Calls>
  void guard(Calls calls) {
    if (info_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) == 0) return calls(png_, info_);
    if (std::string_view(message_.data()).ends_with(" memory")) throw std::bad_alloc();
    fail(ErrorCode::damaged, "PNG: {}", message_.data());
  }

 private:
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::array<char, 200> message_{};
};

double number_at(ByteView content, std::size_t index) {
  return big_endian_at(content, 4 * index, 4);
}

class PngDecoder final : public AnimatedDecoder {
 public:
  explicit PngDecoder(Buffer file) : file_(std::move(file)), chunks_(file_.view()) {
    constexpr std::size_t kColorTypeOffset = 9;
    const bool has_palette = read_number(chunks_.find("IHDR").value_or(ByteView()), kColorTypeOffset, 1,
                                         std::endian::big) == unsigned{PNG_COLOR_TYPE_PALETTE};
    unread_ = chunks_.pixel_stream(has_palette);
    std::ranges::reverse(unread_);
    Size size;
    int channels = 0;
    int bits = 0;
    libpng_.guard([&](png_structp png, png_infop info) {
      png_set_read_fn(png, &unread_, read_bytes);
      png_read_info(png, info);
      size = {png_get_image_width(png, info), png_get_image_height(png, info)};
      bits = png_get_bit_depth(png, info);
      const unsigned color = png_get_color_type(png, info);
      const bool alpha = (color & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
      channels = ((color & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) + (alpha ? 1 : 0);
      const PlainPng stored{size, png_get_channels(png, info), bits, has_palette};
      if (png_get_interlace_type(png, info) == PNG_INTERLACE_NONE &&
          png_get_valid(png, info, PNG_INFO_tRNS) == 0 &&
          stored.row_bytes() < PlainPng::kMostInflatedBytes / size.height)
        plain_ = stored;
    });
    header_.layout = colors_ = image_layout(bits == 16 ? ElementType::u16 : ElementType::u8, size,
                                            has_palette ? read_palette() : channels);
    header_.orientation = exif_orientation(exif());
    header_.storage.has_one_bit = bits == 1;
    read_colors();
    if (const auto density = chunks_.find_sound("pHYs"); density && density->size() == 9)
      header_.annotations.resolution = declared_resolution(number_at(*density, 0), number_at(*density, 1),
                                                           density->back() == 1 ? kMetresPerInch : 0);
  }

  Metadata metadata() const override { return {copy_of(exif()), chunks_.xmp().value_or(Bytes())}; }

  std::size_t scratch_bytes() const override {
    return index_bytes() + (plain_ ? plain_png_scratch_bytes(*plain_, chunks_) : 0);
  }

  std::shared_ptr<const DecodeAction> decode_action() const override {
    // What `decode` would change afterwards, or warn of, is left to it.
    if (!plain_ || has_narrow_range_ || is_animated() || chunks_.trailer_bytes() != 0U) return nullptr;
    auto plan =
        PngDecodePlan::of(file_, *plain_, chunks_, header_.palette, pictures_of(header_.layout).channels);
    return plan ? std::make_shared<PngDecodeAction>(std::move(plan)) : nullptr;
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    if (header_.palette) {
      const Buffer indices = heap().allocate(index_bytes());
      read_rows(indices.data(), indices.size());
      // An index beyond the palette is black, as browsers show it. The checksums have ruled out damage.
      header_.palette = Palette::covering(header_.palette, indices.view());
      put_indices(indices.view(), destination);
    } else {
      read_rows(destination, header_.layout.bytes());
      if (has_narrow_range_) widen_range(header_.layout, destination);
    }
    if (is_animated()) warnings_.emplace_back(kSeveralFrames);
    if (const auto warning = chunks_.end_warning()) warnings_.push_back(*warning);
  }

 private:
  std::size_t index_bytes() const { return header_.palette ? pictures_of(header_.layout).pixels() : 0; }

  bool is_animated() const { return number_at(chunks_.find_sound("acTL").value_or(ByteView()), 0) > 1; }

  std::unique_ptr<Animation> find_animation() const override {
    return is_animated() ? find_png_animation(file_.view(), chunks_, colors_, header_.palette.get())
                         : nullptr;
  }

  static void read_bytes(png_structp png, png_bytep destination, std::size_t count) {
    auto& unread = *static_cast<std::vector<ByteView>*>(png_get_io_ptr(png));
    // libpng reads within one chunk at a time.
    if (count > 0 && !unread.empty() && unread.back().empty()) unread.pop_back();
    if (unread.empty() || count > unread.back().size()) png_error(png, "the file ends early");
    std::memcpy(destination, unread.back().data(), count);
    unread.back() = unread.back().subspan(count);
  }

  ByteView exif() const { return without_exif_prefix(chunks_.find_sound("eXIf").value_or(ByteView())); }

  /// Returns the channels of its colours.
  int read_palette() {
    const ByteView colors = chunks_.find("PLTE").value_or(ByteView());
    const ByteView alphas = chunks_.find_sound("tRNS").value_or(ByteView());
    auto palette = std::make_shared<Palette>();
    for (std::size_t i = 0; i < std::min(colors.size() / 3, Palette::kMostEntries); ++i)
      palette->entries.push_back({colors[3 * i], colors[3 * i + 1], colors[3 * i + 2],
                                  i < alphas.size() ? alphas[i] : std::uint8_t{255}});
    header_.palette = std::move(palette);
    return alphas.empty() ? 3 : 4;
  }

  /// Tries the chunks that name colours in the order of precedence of the PNG specification, third edition.
  void read_colors() {
    constexpr double kUnit = 100000;
    if (const auto cicp = chunks_.find_sound("cICP"); cicp && cicp->size() == 4) {
      has_narrow_range_ = cicp->back() == 0;
      return name_colors(header_, {(*cicp)[0], (*cicp)[1]});
    }
    const std::optional<Bytes> profile = chunks_.profile();
    if (!profile) warnings_.emplace_back("PNG: its colour profile is broken, so it is ignored");
    header_.profile = profile.value_or(Bytes());
    if (!header_.profile.empty() || chunks_.find("sRGB")) return;
    Primaries primaries = kSrgbPrimaries;
    // White comes first here.
    if (const auto points = chunks_.find_sound("cHRM"); points && points->size() == 32) {
      for (std::size_t i = 0; i < primaries.size(); ++i)
        primaries[i] = number_at(*points, (i + 2) % 8) / kUnit;
    }
    const double gamma = kUnit / number_at(chunks_.find_sound("gAMA").value_or(ByteView()), 0);
    header_.profile =
        profile_with(primaries, gamma > 0.1 && gamma < 10 ? std::optional(gamma) : std::nullopt);
    if (header_.profile.empty()) header_.profile = exif_profile(exif());
  }

  void read_rows(std::uint8_t* destination, std::size_t bytes) {
    if (plain_ && read_plain_png(*plain_, chunks_, destination)) return;
    const std::int64_t height = pictures_of(header_.layout).height;
    const std::size_t pitch = bytes / height;
    try {
      libpng_.guard([&](png_structp png, png_infop info) {
        header_.palette ? png_set_packing(png) : png_set_expand(png);
        png_set_swap(png);
        const int passes = png_set_interlace_handling(png);
        png_read_update_info(png, info);
        if (png_get_rowbytes(png, info) != pitch)
          png_error(png, "the rows are not as long as the header says");
        for (int pass = 0; pass < passes; ++pass) {
          for (std::int64_t y = 0; y < height; ++y) png_read_row(png, destination + y * pitch, nullptr);
        }
        png_read_end(png, nullptr);
      });
    } catch (const InputError& error) {
      if (!chunks_.trailer_bytes() && std::string_view(error.what()).ends_with("Not enough image data"))
        fail(ErrorCode::damaged, "PNG: the file ends early");
      throw;
    }
  }

  Buffer file_;
  PngChunks chunks_;
  /// The layout of the pixels, also once the header has that of their indices.
  Layout colors_;
  /// What libpng has yet to read, the next part last.
  std::vector<ByteView> unread_;
  /// Unset if only libpng can read the pixels.
  std::optional<PlainPng> plain_;
  bool has_narrow_range_ = false;
  Libpng libpng_;
};

}  // namespace

std::unique_ptr<Decoder> open_png(Buffer file) {
  return std::make_unique<PngDecoder>(std::move(file));
}

}  // namespace warpline
