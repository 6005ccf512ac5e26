#include "io/tiff.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "io/byte_order.h"
#include "io/metadata.h"
#include "io/palette.h"
#include "io/samples.h"
#include "io/tiff_samples.h"
#include "io/tiff_tags.h"

namespace warpline {
namespace {

class TiffDecoder final : public Decoder {
 public:
  explicit TiffDecoder(Buffer file)
      : file_(std::move(file)),
        tiff_(file_.view()),
        samples_(tiff_),
        photometric_(tiff_.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
    const auto compression = tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION);
    if (TIFFIsCODECConfigured(compression) == 0)
      fail(ErrorCode::unsupported, "TIFF: compression {} is not read", compression);
    if (photometric_ == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
        tiff_.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
      TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      photometric_ = PHOTOMETRIC_RGB;
    }
    const bool keeps_type = math::is_sample_type(samples_.type);
    if (photometric_ == PHOTOMETRIC_MINISWHITE && !keeps_type && !is_float(samples_.type)) {
      warnings_.emplace_back(
          "its least value is white, but signed and 32-bit samples are read as they are stored");
      photometric_ = PHOTOMETRIC_MINISBLACK;
    }
    header_.layout =
        is_rendered() ? rendered_layout()
        : photometric_ == PHOTOMETRIC_PALETTE
            ? image_layout(ElementType::u8, samples_.size, read_palette())
            : image_layout(keeps_type ? samples_.type : ElementType::f32, samples_.size, channels());
    if (photometric_ == PHOTOMETRIC_SEPARATED) header_.model = ColorModel::inks;
    if (photometric_ == PHOTOMETRIC_CIELAB) header_.model = ColorModel::lab;
    header_.orientation = std::clamp<int>(tiff_.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1, 8);
    header_.profile = copy_of(tiff_.block(TIFFTAG_ICCPROFILE));
    if (TIFFLastDirectory(tiff_.get()) == 0) warnings_.emplace_back(kSeveralFrames);
  }

  Metadata metadata() const override {
    return {exif_of_tiff(file_.view()), copy_of(tiff_.block(TIFFTAG_XMLPACKET))};
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    tiff_.expect_pixels();
    if (is_rendered()) return render(destination);
    const Pictures shape = pictures_of(header_.layout);
    if (photometric_ == PHOTOMETRIC_PALETTE) {
      const Buffer indices = heap().allocate(shape.pixels());
      samples_.read(tiff_, 1, indices.data());
      return palette_.expand(indices.view(), destination);
    }
    const std::int64_t count = shape.pixels() * shape.channels;
    if (samples_.type == header_.layout.type) {
      samples_.read(tiff_, shape.channels, destination);
    } else {
      const Buffer stored = heap().allocate(count * size_of(samples_.type));
      samples_.read(tiff_, shape.channels, stored.data());
      math::retype_run({.from = samples_.type, .to = ElementType::f32},
                       {stored.data(), destination, 0, count, 1});
    }
    math::visit_sample_type(header_.layout.type, [&](auto type) {
      using T = typename decltype(type)::Type;
      interpret(std::span(reinterpret_cast<T*>(destination), count), shape.channels);
    });
  }

 private:
  /// YCbCr and the like, which libtiff turns into 8-bit RGB. Its Lab would have the wrong white.
  bool is_rendered() const {
    return (photometric_ > PHOTOMETRIC_SEPARATED && photometric_ != PHOTOMETRIC_CIELAB) ||
           photometric_ == PHOTOMETRIC_MASK;
  }

  Layout rendered_layout() const {
    std::array<char, 1024> why{};
    if (TIFFRGBAImageOK(tiff_.get(), why.data()) == 0) fail(ErrorCode::unsupported, "TIFF: {}", why.data());
    return image_layout(ElementType::u8, samples_.size, 3);
  }

  void render(std::uint8_t* destination) const {
    const auto [width, height] = samples_.size;
    const Buffer rgba = heap().allocate(4 * width * height);
    // Asked for the file's own orientation, it leaves the rows as they are stored.
    tiff_.check(TIFFReadRGBAImageOriented(tiff_.get(), width, height, rgba.as<std::uint32_t>(),
                                          header_.orientation, 1) != 0);
    for (std::int64_t i = 0; i < width * height; ++i)
      std::copy_n(rgba.data() + 4 * i, 3, destination + 3 * i);
  }

  /// Returns the channels of its colours.
  int read_palette() {
    std::uint16_t* red = nullptr;
    std::uint16_t* green = nullptr;
    std::uint16_t* blue = nullptr;
    if (samples_.type != ElementType::u8 || samples_.per_pixel != 1)
      fail(ErrorCode::unsupported, "TIFF: a palette with alpha, or of more than 8 bits, is not read");
    tiff_.check(TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 1);
    const std::size_t count = std::size_t{1} << samples_.bits;
    unsigned any_bits = 0;
    for (std::size_t i = 0; i < count; ++i) any_bits |= red[i] | green[i] | blue[i];
    // Old writers store 8-bit levels where 16 belong.
    const auto level = [&](unsigned value) {
      return static_cast<std::uint8_t>(any_bits > 255 ? value >> 8U : value);
    };
    for (std::size_t i = 0; i < count; ++i)
      palette_.entries.push_back({level(red[i]), level(green[i]), level(blue[i]), 255});
    return palette_.channels();
  }

  int channels() {
    const int stored = samples_.per_pixel;
    const bool is_gray = photometric_ <= PHOTOMETRIC_MINISBLACK;
    const bool holds_inks = photometric_ == PHOTOMETRIC_SEPARATED;
    const bool has_levels = samples_.type == ElementType::u8 || samples_.type == ElementType::u16;
    if (holds_inks && (!has_levels || tiff_.field<std::uint16_t>(TIFFTAG_INKSET) != INKSET_CMYK))
      fail(ErrorCode::unsupported, "TIFF: of separated inks, only CMYK of up to 16 bits is read");
    if (photometric_ == PHOTOMETRIC_CIELAB && (!has_levels || samples_.bits % 8 != 0))
      fail(ErrorCode::unsupported, "TIFF: Lab is read with 8 or 16 bits only");
    if (is_gray ? stored > 4 : stored < (holds_inks ? 4 : 3))
      fail(ErrorCode::unsupported, "TIFF: {} samples a pixel make no known picture", stored);
    const int kept = !is_gray && !holds_inks && has_levels && denies_alpha() ? 3 : std::min(stored, 4);
    if (kept < stored)
      warnings_.push_back(fmt::format("of {} samples a pixel, only the first {} are used", stored, kept));
    return kept;
  }

  std::optional<std::uint16_t> first_extra_sample() const {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count > 0 ? std::optional(kinds[0]) : std::nullopt;
  }

  /// libtiff also calls a sample unspecified where the file says nothing of it, as OpenCV's do of their
  /// alpha.
  bool denies_alpha() const {
    const TiffBlock block{file_.view()};
    return first_extra_sample() == EXTRASAMPLE_UNSPECIFIED &&
           (TIFFIsBigTIFF(tiff_.get()) != 0 || block.field_of(block.first_directory(), TIFFTAG_EXTRASAMPLES));
  }

  bool is_premultiplied() const {
    return has_alpha(header_.layout) && header_.model == ColorModel::light &&
           first_extra_sample() == EXTRASAMPLE_ASSOCALPHA;
  }

  /// From signed a and b, whose unit in 16 bits is 256, to unsigned ones, where it is 257.
  template <typename T>
  static void encode_lab(std::span<T> samples, int channels) {
    constexpr unsigned kSign = math::kFullScale<T> / 2 + 1;
    for (std::size_t at = 0; at < samples.size(); at += channels) {
      for (T& sample : samples.subspan(at + 1, 2))
        sample = std::min<unsigned>((sample ^ kSign) + (sample ^ kSign) / 256, math::kFullScale<T>);
    }
  }

  template <typename T>
  void interpret(std::span<T> samples, int channels) const {
    if constexpr (std::is_integral_v<T>) {
      fill_range(samples, samples_.bits);
      if (header_.model == ColorModel::lab) encode_lab(samples, channels);
    }
    if (photometric_ == PHOTOMETRIC_MINISWHITE) {
      const T white = std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1;
      change_colors(samples, channels, [=](T value, T) { return static_cast<T>(white - value); });
    }
    if (is_premultiplied()) change_colors(samples, channels, math::unpremultiplied<T>);
  }

  Buffer file_;
  Libtiff tiff_;
  TiffSamples samples_;
  std::uint16_t photometric_;
  Palette palette_;
};

}  // namespace

std::unique_ptr<Decoder> open_tiff(Buffer file) {
  return std::make_unique<TiffDecoder>(std::move(file));
}

}  // namespace warpline
