#include "codecs/psd/psd.h"

#include "codecs/metadata/exif.h"
#include "codecs/metadata/xmp.h"
#include "codecs/numbers.h"
#include "codecs/psd/psd_sections.h"
#include "codecs/resolution.h"
#include "codecs/samples.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

using enum PsdSections::Mode;
using enum PsdSections::Resource;

[[noreturn]] void fail_psd_truncated() {
  fail(ErrorCode::damaged, "PSD: the file ends early");
}

/// PackBits, as in TIFF 6.0, section 9.
void unpack(ByteView packed, std::span<std::uint8_t> row) {
  while (!row.empty()) {
    const int code = packed.empty() ? 0 : packed[0];
    const std::size_t count = code < 128 ? code + 1 : code > 128 ? 257 - code : 0;
    const std::size_t taken = 1 + (code > 128 ? 1 : count);
    if (count > row.size() || taken > packed.size())
      fail(ErrorCode::damaged, "PSD: a row's runs are not as long as the row");
    code > 128 ? std::fill_n(row.begin(), count, packed[1])
               : std::copy_n(packed.begin() + 1, count, row.begin());
    packed = packed.subspan(taken);
    row = row.subspan(count);
  }
}

class PsdDecoder final : public Decoder {
 public:
  explicit PsdDecoder(Buffer file) : file_(std::move(file)), psd_(file_.view()) {
    check_kind_is_read();
    const int colors = psd_.mode == kCmyk ? 4 : psd_.mode == kRgb || psd_.mode == kLab ? 3 : 1;
    if (psd_.channels < colors) fail(ErrorCode::damaged, "PSD: the header is damaged");
    has_alpha_ =
        psd_.channels > colors && psd_.has_transparency && psd_.mode != kIndexed && psd_.mode != kBitmap;
    planes_ = colors + (has_alpha_ ? 1 : 0);
    if (psd_.mode == kIndexed) read_palette();
    const ElementType type = psd_.bits == 32   ? ElementType::f32
                             : psd_.bits == 16 ? ElementType::u16
                                               : ElementType::u8;
    header_.layout = image_layout(type, psd_.size, header_.palette ? header_.palette->channels() : planes_);
    header_.model = psd_.mode == kCmyk  ? ColorModel::inks
                    : psd_.mode == kLab ? ColorModel::lab
                                        : ColorModel::light;
    header_.profile = copy_of(psd_.resource(kProfile));
    if (psd_.bits == 32 && header_.profile.empty()) header_.annotations.white = White::linear;
    // Pixels per inch with 16 bits of fraction, whatever unit they are shown in.
    const auto density = [&](std::size_t offset) {
      return big_endian_at(psd_.resource(kResolution), offset, 4) / 65536.0;
    };
    header_.annotations.resolution = declared_resolution(density(0), density(8), 1);
  }

  Metadata metadata() const override {
    Metadata found{copy_of(without_exif_prefix(psd_.resource(kExif))), copy_of(psd_.resource(kXmp))};
    reset_exif_orientation(found.exif);
    reset_xmp_orientation(found.xmp);
    return found;
  }

  void check_length() const override {
    // A run has two bytes, and gives up to 128.
    const std::size_t least =
        psd_.compression == 0 ? pitch() : 2 * divide_up<std::size_t>(pitch(), 128) + count_bytes();
    if (psd_.pixels.size() / least / planes_ < static_cast<std::size_t>(psd_.size.height))
      fail_psd_truncated();
  }

  std::size_t scratch_bytes() const override {
    return header_.palette ? psd_.size.width * psd_.size.height : 0;
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    check_length();
    if (header_.palette) {
      const Buffer indices = heap().allocate(scratch_bytes());
      read_planes(indices.data());
      return put_indices(indices.view(), destination);
    }
    read_planes(destination);
    visit_samples(header_.layout, destination, [this](auto samples) { interpret(samples); });
  }

 private:
  std::size_t pitch() const { return divide_up<std::size_t>(psd_.size.width * psd_.bits, 8); }
  /// The size of each entry in the table of the packed rows' lengths.
  std::size_t count_bytes() const { return psd_.is_large ? 4 : 2; }

  void check_kind_is_read() const {
    constexpr std::size_t kHasMergedOffset = 4;
    if (read_number(psd_.resource(kVersionInfo), kHasMergedOffset, 1, std::endian::big) == 0U) {
      fail(ErrorCode::unsupported,
           "PSD: the document was saved without a merged picture; save it again with Maximize Compatibility");
    }
    const bool is_light = psd_.mode == kGray || psd_.mode == kRgb;
    const bool has_levels = is_light || psd_.mode == kCmyk || psd_.mode == kLab;
    const bool is_read = psd_.bits == 1    ? psd_.mode == kBitmap
                         : psd_.bits == 8  ? has_levels || psd_.mode == kIndexed
                         : psd_.bits == 16 ? has_levels
                                           : psd_.bits == 32 && is_light;
    if (psd_.mode == kDuotone || psd_.mode == kMultichannel)
      fail(ErrorCode::unsupported, "PSD: a document of spot inks (duotone or multichannel) is not read");
    if (!is_read)
      fail(ErrorCode::unsupported, "PSD: colour mode {} with {} bits is not read", psd_.mode, psd_.bits);
    if (psd_.compression > 1)
      fail(ErrorCode::unsupported, "PSD: a merged picture that is zipped is not read");
  }

  void read_palette() {
    constexpr std::size_t kCount = Palette::kMostEntries;
    if (psd_.color_table.size() != 3 * kCount) fail(ErrorCode::damaged, "PSD: the palette is damaged");
    const auto transparent = read_number(psd_.resource(kTransparentIndex), 0, 2, std::endian::big);
    auto palette = std::make_shared<Palette>();
    for (std::size_t i = 0; i < kCount; ++i) {
      palette->entries.push_back({psd_.color_table[i], psd_.color_table[kCount + i],
                                  psd_.color_table[2 * kCount + i],
                                  static_cast<std::uint8_t>(transparent == i ? 0 : 255)});
    }
    header_.palette = std::move(palette);
  }

  /// Interleaves the planes, in the machine's byte order.
  void read_planes(std::uint8_t* destination) const {
    const auto [width, height] = psd_.size;
    const std::size_t sample_bytes = divide_up(psd_.bits, 8);
    std::size_t at = psd_.compression == 0 ? 0 : count_bytes() * psd_.channels * height;
    Bytes row(pitch());
    for (std::int64_t line = 0; line < planes_ * height; ++line) {
      const std::size_t length = psd_.compression == 0
                                     ? row.size()
                                     : big_endian_at(psd_.pixels, line * count_bytes(), count_bytes());
      if (at + length > psd_.pixels.size()) fail_psd_truncated();
      const ByteView stored = psd_.pixels.subspan(std::exchange(at, at + length), length);
      psd_.compression == 0 ? void(std::ranges::copy(stored, row.begin())) : unpack(stored, row);
      std::uint8_t* sample = destination + (line % height * width * planes_ + line / height) * sample_bytes;
      for (std::int64_t x = 0; x < width; ++x, sample += planes_ * sample_bytes) {
        if (psd_.bits == 1) {
          *sample = (row[x / 8] & (0x80U >> (x % 8))) != 0 ? 0 : 255;
        } else {
          std::reverse_copy(&row[x * sample_bytes], &row[x * sample_bytes] + sample_bytes, sample);
        }
      }
    }
  }

  template <typename T>
  void interpret(std::span<T> samples) const {
    const double white = std::is_integral_v<T> ? (sizeof(T) == 1 ? 255 : 65535) : 1;
    // A merged picture is laid over white, whose Lab has a and b in the middle of their range.
    for (std::size_t at = 0; has_alpha_ && at < samples.size(); at += planes_) {
      const double opacity = samples[at + planes_ - 1] / white;
      for (int c = 0; c < planes_ - 1 && opacity > 0; ++c) {
        const double matte = psd_.mode == kLab && c > 0 ? white * 128 / 255 : white;
        samples[at + c] = math::to_sample<T>(matte + (samples[at + c] - matte) / opacity);
      }
    }
    // Inks are stored inverted.
    if (psd_.mode == kCmyk)
      change_colors(samples, planes_, 4, [=](T ink, T) { return static_cast<T>(white - ink); });
  }

  Buffer file_;
  PsdSections psd_;
  bool has_alpha_ = false;
  /// The channels that are read.
  int planes_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> open_psd(Buffer file) {
  return std::make_unique<PsdDecoder>(std::move(file));
}

}  // namespace warpline
