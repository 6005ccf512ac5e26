#include "io/tiff.h"

#include <algorithm>

#include "core/error.h"
#include "io/byte_order.h"
#include "io/metadata.h"
#include "io/palette.h"
#include "io/samples.h"
#include "io/tiff_samples.h"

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
    header_.layout =
        is_rendered() ? rendered_layout()
        : photometric_ == PHOTOMETRIC_PALETTE
            ? image_layout(ElementType::u8, samples_.size, read_palette())
            : image_layout(keeps_type ? samples_.type : ElementType::f32, samples_.size, channels());
    header_.holds_inks = photometric_ == PHOTOMETRIC_SEPARATED;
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
  /// YCbCr, Lab and the like, which libtiff turns into 8-bit RGB.
  bool is_rendered() const {
    return photometric_ > PHOTOMETRIC_SEPARATED || photometric_ == PHOTOMETRIC_MASK;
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
    if (photometric_ == PHOTOMETRIC_SEPARATED) {
      if (stored < 4 || tiff_.field<std::uint16_t>(TIFFTAG_INKSET) != INKSET_CMYK ||
          (samples_.type != ElementType::u8 && samples_.type != ElementType::u16))
        fail(ErrorCode::unsupported, "TIFF: of separated inks, only CMYK of up to 16 bits is read");
    } else if (photometric_ == PHOTOMETRIC_RGB ? stored < 3 : stored > 4) {
      fail(ErrorCode::unsupported, "TIFF: {} samples a pixel make no known picture", stored);
    }
    if (stored > 4)
      warnings_.push_back(fmt::format("of {} samples a pixel, only the first 4 are used", stored));
    return std::min(stored, 4);
  }

  bool is_premultiplied() const {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return has_alpha(header_.layout) && !header_.holds_inks && count > 0 &&
           kinds[0] == EXTRASAMPLE_ASSOCALPHA;
  }

  template <typename T>
  void interpret(std::span<T> samples, int channels) const {
    if constexpr (std::is_integral_v<T>) {
      fill_range(samples, samples_.bits);
      if (photometric_ == PHOTOMETRIC_MINISWHITE)
        change_colors(samples, channels, [](T value, T) { return static_cast<T>(~value); });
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
