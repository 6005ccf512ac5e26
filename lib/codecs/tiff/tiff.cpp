#include "codecs/tiff/tiff.h"

#include <algorithm>
#include <limits>
#include <mutex>

#include "codecs/color/named_colors.h"
#include "codecs/frame_errors.h"
#include "codecs/metadata/exif.h"
#include "codecs/samples.h"
#include "codecs/tiff/tiff_annotations.h"
#include "codecs/tiff/tiff_pages.h"
#include "codecs/tiff/tiff_samples.h"
#include "codecs/tiff/tiff_tags.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

bool is_thumbnail(const Libtiff& tiff) {
  return (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
}

/// Where the first directory is only a thumbnail, moves to the picture itself, below it or after it. If there
/// is none, the thumbnail is the picture.
const Libtiff& at_main_picture(const Libtiff& tiff) {
  constexpr std::uint16_t kMostTried = 32;
  if (!is_thumbnail(tiff)) return tiff;
  std::uint16_t count = 0;
  const std::uint64_t* offsets = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_SUBIFD, &count, &offsets);
  for (const std::uint64_t offset : std::vector(offsets, offsets + std::min(count, kMostTried))) {
    tiff.check(TIFFSetSubDirectory(tiff.get(), offset) == 1);
    if (!is_thumbnail(tiff)) return tiff;
  }
  tiff.check(TIFFSetDirectory(tiff.get(), 0) == 1);
  for (int tried = 0; tried < kMostTried && TIFFLastDirectory(tiff.get()) == 0; ++tried) {
    tiff.check(TIFFReadDirectory(tiff.get()) == 1);
    if (!is_thumbnail(tiff)) return tiff;
  }
  tiff.check(TIFFSetDirectory(tiff.get(), 0) == 1);
  return tiff;
}

/// What a directory says of the photo. A picture that does not say has its thumbnail's.
struct Description {
  std::uint16_t orientation = 1;
  Bytes profile;
  Bytes xmp;

  Description updated_from(const Libtiff& tiff) && {
    TIFFGetField(tiff.get(), TIFFTAG_ORIENTATION, &orientation);
    if (const ByteView own = tiff.block(TIFFTAG_ICCPROFILE); !own.empty()) profile = copy_of(own);
    if (const ByteView own = tiff.block(TIFFTAG_XMLPACKET); !own.empty()) xmp = copy_of(own);
    return std::move(*this);
  }
};

/// How many pages ImageJ's description claims, or 1 if the directory has none.
std::int64_t imagej_pages(const Libtiff& tiff) {
  return ImagejDescription(tiff.text(TIFFTAG_IMAGEDESCRIPTION)).count_of("images");
}

/// Whether an ImageDescription tells readers the shape, the type or the units of the samples, as ImageJ's,
/// tifffile's and OME's do. It is then true only of its own file: even a copy may be stored otherwise.
bool describes_storage(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  return text.starts_with("ImageJ=") || text.starts_with("SCIFIO=") || text.starts_with("shape=") ||
         (text.starts_with('{') && has(R"("shape":)")) || has("<OME ") || has(":OME ");
}

/// Decodes one directory.
class TiffPicture : public Decoder {
 public:
  TiffPicture(TiffFile file, TiffPages::Place place)
      : file_(std::move(file)),
        tiff_(file_, place.directory, place.shift),
        outer_directory_(TIFFCurrentDirOffset(tiff_.get())),
        description_(Description().updated_from(tiff_)),
        samples_(at_main_picture(tiff_)),
        photometric_(tiff_.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
    // With more than 8 bits a ColorMap is no palette, but ImageJ's table for display.
    if (!tiff_.lost_vital_tag().empty() && (tiff_.lost_vital_tag() != "ColorMap" || samples_.bits <= 8))
      fail(ErrorCode::damaged, "TIFF: its {} is cut off or broken", tiff_.lost_vital_tag());
    if (!tiff_.lost_tag().empty())
      warnings_.push_back(fmt::format("TIFF: the file ends before the value of its {}", tiff_.lost_tag()));
    if (const auto depth = tiff_.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1); depth > 1)
      fail(ErrorCode::unsupported,
           "TIFF: it is a volume of {} slices in one page, which is not read; save the slices as pages",
           depth);
    prepare_codec();
    description_ = std::move(description_).updated_from(tiff_);
    header_.orientation = std::clamp<int>(description_.orientation, 1, 8);
    header_.annotations = read_annotations(tiff_, samples_);
    describe_pixels(true);
    describe_colors();
  }

  Metadata metadata() const override {
    const bool is_stale = describes_storage(tiff_.text(TIFFTAG_IMAGEDESCRIPTION));
    const bool has_mark = marks_levels(tiff_);
    return {exif([&](std::uint32_t tag) {
              return is_descriptive_tag(tag) && !(is_stale && tag == TIFFTAG_IMAGEDESCRIPTION) &&
                     !(has_mark && tag == TIFFTAG_PAGENAME);
            }),
            description_.xmp};
  }

  void drop_bands() override {
    if (photometric_ != PHOTOMETRIC_RGB || header_.layout.extra_bands < 2) return;
    describe_pixels(false);
  }

  void read_indices() override {
    Decoder::read_indices();
    header_.annotations.nodata = samples_.bits == 8 ? read_annotations(tiff_, samples_).nodata : std::nullopt;
  }

  void check_length() const override { samples_.check_blocks(kept_); }

  std::size_t scratch_bytes() const override {
    const std::size_t pixels = samples_.size.width * samples_.size.height;
    const bool is_direct = !palette_ && samples_.type == header_.layout.type;
    // Unless the file lies in memory, libtiff also holds a block as it is stored.
    const std::size_t blocks = file_.bytes.size() > 0 ? 2 : 3;
    return blocks * samples_.block_bytes() + (is_rendered() ? 4 * pixels
                                              : is_direct   ? 0
                                                            : pixels * (kept_ + 1) * size_of(samples_.type));
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    samples_.check_blocks(kept_);
    tiff_.expect_pixels();
    if (is_rendered()) return render(destination);
    if (palette_) return decode_palette(destination);
    const auto count = static_cast<std::int64_t>(header_.layout.bytes() / size_of(header_.layout.type));
    if (samples_.type == header_.layout.type) {
      samples_.read(tiff_, kept_, destination);
    } else {
      const Buffer stored = heap().allocate(count * size_of(samples_.type));
      samples_.read(tiff_, kept_, stored.data());
      math::retype_run({.from = samples_.type, .to = ElementType::f32},
                       {stored.data(), destination, 0, count, 1});
    }
    if (!math::is_sample_type(header_.layout.type)) return;
    visit_samples(header_.layout, destination, [this](auto samples) { interpret(samples); });
    if (is_premultiplied_) undo_premultiplying(header_.layout, destination);
  }

 protected:
  /// The wanted tags as an EXIF block. A BigTIFF gives none.
  Bytes exif(const TagFilter& is_wanted) const {
    std::array<std::uint8_t, 8> start{};
    file_.input.read(0, start);
    const TiffDirectory tags = read_directory({start, &file_.input}, outer_directory_, is_wanted);
    Bytes block;
    if (!tags.empty()) set_first_directory(block, tags);
    return block;
  }

  const TiffFile& file() const { return file_; }
  const Libtiff& tiff() const { return tiff_; }

 private:
  bool is_log() const { return photometric_ == PHOTOMETRIC_LOGL || photometric_ == PHOTOMETRIC_LOGLUV; }

  /// Has libtiff give RGB for JPEG's YCbCr, and floats for the logarithmic encodings.
  void prepare_codec() {
    const auto compression = tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION);
    if (TIFFIsCODECConfigured(compression) == 0)
      fail(ErrorCode::unsupported, "TIFF: compression {} is not read", compression);
    header_.storage.is_compressed_tiff = compression != COMPRESSION_NONE;
    header_.storage.has_one_bit = samples_.bits == 1;
    header_.storage.is_zero_black = photometric_ == PHOTOMETRIC_MINISBLACK;
    if (photometric_ == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
        tiff_.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
      tiff_.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      photometric_ = PHOTOMETRIC_RGB;
    }
    if (is_log() && (compression == COMPRESSION_SGILOG || compression == COMPRESSION_SGILOG24)) {
      tiff_.set(TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
      samples_ = TiffSamples(tiff_);
    }
  }

  /// YCbCr and the like, which libtiff turns into 8-bit RGB. Its Lab would have the wrong white.
  bool is_rendered() const {
    return (photometric_ > PHOTOMETRIC_SEPARATED && photometric_ != PHOTOMETRIC_CIELAB &&
            !(is_log() && samples_.type == ElementType::f32)) ||
           photometric_ == PHOTOMETRIC_MASK;
  }

  void check_kind_is_read() const {
    constexpr std::uint16_t kLinearRaw = 34892;
    const bool has_levels = samples_.type == ElementType::u8 || samples_.type == ElementType::u16;
    if (photometric_ == PHOTOMETRIC_CFA || photometric_ == kLinearRaw)
      fail(ErrorCode::unsupported, "TIFF: the file holds a camera's raw data, which is not read");
    if (std::array<char, 1024> why{}; is_rendered() && TIFFRGBAImageOK(tiff_.get(), why.data()) == 0) {
      fail(ErrorCode::unsupported, "TIFF: colour space {} with {} samples of {} bits is not read",
           photometric_, samples_.per_pixel, samples_.bits);
    }
    if (photometric_ == PHOTOMETRIC_SEPARATED &&
        (!has_levels || tiff_.field<std::uint16_t>(TIFFTAG_INKSET) != INKSET_CMYK))
      fail(ErrorCode::unsupported, "TIFF: of separated inks, only CMYK of up to 16 bits is read");
    if (photometric_ == PHOTOMETRIC_CIELAB && (!has_levels || samples_.bits % 8 != 0))
      fail(ErrorCode::unsupported, "TIFF: Lab is read with 8 or 16 bits only");
    if (photometric_ == PHOTOMETRIC_PALETTE && samples_.type != ElementType::u8)
      fail(ErrorCode::unsupported, "TIFF: a palette of more than 8 bits is not read");
    if (samples_.per_pixel < colors())
      fail(ErrorCode::unsupported, "TIFF: {} samples a pixel make no known picture", samples_.per_pixel);
  }

  /// The samples of a pixel that are not extra.
  int colors() const {
    const bool has_one = photometric_ <= PHOTOMETRIC_MINISBLACK || photometric_ == PHOTOMETRIC_PALETTE ||
                         photometric_ == PHOTOMETRIC_MASK || photometric_ == PHOTOMETRIC_LOGL;
    return has_one ? 1 : photometric_ == PHOTOMETRIC_SEPARATED ? 4 : 3;
  }

  /// Unless it `keeps_bands`, RGB with several more channels gives only its colours, and alpha if that is
  /// next.
  void describe_pixels(bool keeps_bands) {
    check_kind_is_read();
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    const int extras = samples_.per_pixel - colors();
    const bool holds_bands = photometric_ <= PHOTOMETRIC_MINISBLACK ||
                             (photometric_ == PHOTOMETRIC_RGB && (extras == 1 || keeps_bands));
    const bool has_alpha = extras > 0 && count == extras && kinds[0] != EXTRASAMPLE_UNSPECIFIED &&
                           !is_rendered() && !(holds_bands && extras > 1);
    const int bands = !has_alpha && holds_bands ? extras : 0;
    kept_ = colors() + (has_alpha ? 1 : bands);
    header_.unread_channels = samples_.per_pixel - kept_;
    header_.storage.band_kinds.assign(kinds, kinds + count);
    is_premultiplied_ = has_alpha && kinds[0] == EXTRASAMPLE_ASSOCALPHA && photometric_ != PHOTOMETRIC_CIELAB;

    if (is_rendered()) {
      header_.layout = image_layout(ElementType::u8, samples_.size, 3);
    } else if (photometric_ == PHOTOMETRIC_PALETTE) {
      read_palette();
      header_.layout = image_layout(ElementType::u8, samples_.size, has_alpha ? 4 : palette_->channels());
      if (!has_alpha) header_.palette = palette_;
    } else {
      const bool keeps_type = samples_.type != ElementType::f16;
      header_.layout = image_layout(keeps_type ? samples_.type : ElementType::f32, samples_.size, kept_);
      header_.layout.extra_bands = bands;
      header_.layout.is_in_levels = is_in_levels(tiff_, samples_);
    }
    if (photometric_ == PHOTOMETRIC_MINISWHITE && header_.layout.is_in_levels) {
      warnings_.emplace_back(
          "its least value is white, but signed and 32-bit samples are read as they are stored");
      photometric_ = PHOTOMETRIC_MINISBLACK;
    }
  }

  void describe_colors() {
    if (photometric_ == PHOTOMETRIC_SEPARATED) header_.model = ColorModel::inks;
    if (photometric_ == PHOTOMETRIC_CIELAB) header_.model = ColorModel::lab;
    header_.profile = description_.profile;
    if (header_.profile.empty() && photometric_ == PHOTOMETRIC_RGB)
      header_.profile = exif_profile(exif([](std::uint32_t tag) { return tag == kExifDirectoryTag; }));
    Annotations& annotations = header_.annotations;
    if (is_float(samples_.type) &&
        (is_log() ||
         (!header_.profile.empty() && header_.profile == profile_for_channels(linear_profile(), kept_)))) {
      annotations.white = White::linear;
      header_.profile.clear();
    }
    // These speak of the stored samples, which the other kinds do not give.
    if (photometric_ != PHOTOMETRIC_MINISBLACK && photometric_ != PHOTOMETRIC_RGB) {
      annotations.nodata.reset();
      annotations.range.reset();
    }
  }

  void render(std::uint8_t* destination) const {
    const auto [width, height] = samples_.size;
    const Buffer rgba = heap().allocate(4 * width * height);
    // Asked for the file's own orientation, it leaves the rows as they are stored.
    tiff_.check(TIFFReadRGBAImageOriented(tiff_.get(), width, height, rgba.as<std::uint32_t>(),
                                          tiff_.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
    for (std::int64_t i = 0; i < width * height; ++i)
      std::copy_n(rgba.data() + 4 * i, 3, destination + 3 * i);
  }

  void read_palette() {
    std::uint16_t* red = nullptr;
    std::uint16_t* green = nullptr;
    std::uint16_t* blue = nullptr;
    tiff_.check(TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 1);
    const std::size_t count = std::size_t{1} << samples_.bits;
    unsigned any_bits = 0;
    for (std::size_t i = 0; i < count; ++i) any_bits |= red[i] | green[i] | blue[i];
    // Old writers store 8-bit levels where 16 belong.
    const auto level = [&](unsigned value) {
      return static_cast<std::uint8_t>(any_bits > 255 ? value >> 8U : value);
    };
    palette_ = std::make_shared<Palette>();
    for (std::size_t i = 0; i < count; ++i)
      palette_->entries.push_back({level(red[i]), level(green[i]), level(blue[i]), 255});
  }

  void decode_palette(std::uint8_t* destination) const {
    const std::size_t pixels = samples_.size.width * samples_.size.height;
    const Buffer stored = heap().allocate(pixels * kept_);
    samples_.read(tiff_, kept_, stored.data());
    if (header_.palette) return put_indices(stored.view(), destination);
    const unsigned opaque = (1U << samples_.bits) - 1;
    for (std::size_t i = 0; i < pixels; ++i) {
      std::ranges::copy(palette_->entries[stored.data()[2 * i]], destination + 4 * i);
      destination[4 * i + 3] = stored.data()[2 * i + 1] * 255 / opaque;
    }
  }

  /// From signed a and b, whose unit in 16 bits is 256, to unsigned ones, where it is 257.
  template <typename T>
  void encode_lab(std::span<T> samples) const {
    constexpr unsigned kSign = math::kFullScale<T> / 2 + 1;
    for (std::size_t at = 0; at < samples.size(); at += kept_) {
      for (T& sample : samples.subspan(at + 1, 2))
        sample = std::min<unsigned>((sample ^ kSign) + (sample ^ kSign) / 256, math::kFullScale<T>);
    }
  }

  /// Converts the samples to linear light with sRGB's primaries (IEC 61966-2-1).
  template <typename T>
  void convert_xyz(std::span<T> samples) const {
    for (std::size_t at = 0; at < samples.size(); at += kept_) {
      const auto [x, y, z] = std::array<double, 3>{samples[at], samples[at + 1], samples[at + 2]};
      samples[at] = static_cast<T>(3.2406 * x - 1.5372 * y - 0.4986 * z);
      samples[at + 1] = static_cast<T>(-0.9689 * x + 1.8758 * y + 0.0415 * z);
      samples[at + 2] = static_cast<T>(0.0557 * x - 0.2040 * y + 1.0570 * z);
    }
  }

  template <typename T>
  void interpret(std::span<T> samples) const {
    if constexpr (std::is_integral_v<T>) {
      fill_range(samples, samples_.bits);
      if (header_.model == ColorModel::lab) encode_lab(samples);
    } else if (photometric_ == PHOTOMETRIC_LOGLUV) {
      convert_xyz(samples);
    }
    if (photometric_ == PHOTOMETRIC_MINISWHITE) {
      const T white = std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1;
      change_colors(samples, kept_, 1, [=](T value, T) { return static_cast<T>(white - value); });
    }
  }

  TiffFile file_;
  Libtiff tiff_;
  /// The directory that was opened, which for a picture below a thumbnail is the thumbnail's.
  std::uint64_t outer_directory_;
  Description description_;
  TiffSamples samples_;
  std::uint16_t photometric_;
  /// The samples of each pixel that are read.
  int kept_ = 0;
  bool is_premultiplied_ = false;
  /// It is set even if the pixels have alpha beside their indices, in which case the header has no palette.
  std::shared_ptr<Palette> palette_;
};

/// One of several pages, which its errors name.
class TiffPage final : public TiffPicture {
 public:
  TiffPage(const TiffFile& file, const TiffPages& pages, std::int64_t number)
      : TiffPicture(file, pages.place_of(number)), number_(number) {
    if (!pages.imagej().text().empty()) header_.annotations.resolution = pages.resolution();
  }

  void check_length() const override {
    naming_frame("page", number_, [&] { TiffPicture::check_length(); });
  }

  void decode(RowRange range, std::uint8_t* destination) override {
    naming_frame("page", number_, [&] { TiffPicture::decode(range, destination); });
  }

 private:
  std::int64_t number_;
};

/// A whole file, which is also its first page.
class TiffDecoder final : public TiffPicture {
 public:
  explicit TiffDecoder(TiffFile file) : TiffPicture(std::move(file), {}) {}

  Sequence sequence() const override {
    return {.count = pages().count(),
            .imagej = pages().imagej().text(),
            .imagej_type = header_.layout.type,
            .description = tiff().text(TIFFTAG_IMAGEDESCRIPTION),
            .page_samples = samples_in_page(tiff())};
  }

  std::unique_ptr<Decoder> open_frame(std::int64_t number) const override {
    const TiffPages& all = pages();
    return naming_frame("page", number, [&] { return std::make_unique<TiffPage>(file(), all, number); });
  }

  void decode(RowRange range, std::uint8_t* destination) override {
    if (has_more_pages()) {
      warnings_.emplace_back(kSeveralFrames);
    } else if (const auto claimed = imagej_pages(tiff()); claimed > 1) {
      warnings_.push_back(
          fmt::format("TIFF: ImageJ's description counts {} pages, but the file holds one", claimed));
    }
    TiffPicture::decode(range, destination);
  }

 private:
  const TiffPages& pages() const {
    const std::scoped_lock lock(finding_);
    if (!pages_) pages_.emplace(file().input, tiff());
    return *pages_;
  }

  /// Damaged pages count too, and do not keep the first from being read.
  bool has_more_pages() const try { return pages().count() > 1; } catch (const InputError&) {
    return true;
  }

  mutable std::mutex finding_;
  mutable std::optional<TiffPages> pages_;
};

}  // namespace

std::unique_ptr<Decoder> open_tiff(Buffer file) {
  return std::make_unique<TiffDecoder>(TiffFile{InputFile(file), std::move(file)});
}

std::unique_ptr<Decoder> stream_tiff(InputFile file) {
  return std::make_unique<TiffDecoder>(TiffFile{std::move(file), {}});
}

bool is_large_tiff_stack(const InputFile& file) {
  if (file.size() < kMiB) return false;
  const TiffFile unloaded{file, {}};
  const Libtiff tiff(unloaded);
  return TIFFLastDirectory(tiff.get()) == 0 || imagej_pages(tiff) > 1;
}

}  // namespace warpline
