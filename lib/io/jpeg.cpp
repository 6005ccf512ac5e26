#include "io/jpeg.h"

#include <cstdlib>

#include "io/byte_order.h"
#include "io/jpeg_plain.h"
#include "io/metadata.h"
#include "kernels/math/convert.h"

namespace warpline {
namespace {

using namespace std::string_view_literals;
using namespace libjpeg;

class JpegDecoder final : public Decoder {
 public:
  explicit JpegDecoder(Buffer file) : file_(std::move(file)) {
    JOCTET* profile = nullptr;
    unsigned profile_bytes = 0;
    trap_.guard(jpeg_, [&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, file_.data(), file_.size());
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 2, 0xFFFF);
      jpeg_read_header(&jpeg_, TRUE);
      jpeg_calc_output_dimensions(&jpeg_);
      jpeg_read_icc_profile(&jpeg_, &profile, &profile_bytes);
    });
    const std::unique_ptr<JOCTET, void (*)(void*)> profile_owner(profile, std::free);
    if (jpeg_.output_components == 2 || jpeg_.output_components > 4) {
      fail(ErrorCode::unsupported, "JPEG: {} components make no known colour space", jpeg_.output_components);
    }
    header_.profile_lost = is_cmyk() && profile != nullptr;
    if (!is_cmyk()) header_.profile.assign(profile, profile + profile_bytes);
    if (const std::string warning = trap_.take_warning(); !warning.empty())
      warnings_.push_back("JPEG: " + warning);
    read_markers();
    describe_output();
  }

  void reduce(Size least) override {
    const auto suffices = [&](std::int64_t divisor) {
      return jpeg_.image_width / divisor >= least.width && jpeg_.image_height / divisor >= least.height;
    };
    jpeg_.scale_num = 1;
    jpeg_.scale_denom = 8;
    while (jpeg_.scale_denom > 1 && !suffices(jpeg_.scale_denom)) jpeg_.scale_denom /= 2;
    trap_.guard(jpeg_, [&] { jpeg_calc_output_dimensions(&jpeg_); });
    describe_output();
  }

  std::shared_ptr<const JpegCoding> jpeg_coding() const override {
    if (jpeg_.scale_num != jpeg_.scale_denom) return nullptr;
    return plain_coding(jpeg_, file_.size() - jpeg_.src->bytes_in_buffer);
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    Bytes inks(is_cmyk() ? std::size_t{4} * jpeg_.output_width : 0);
    trap_.guard(jpeg_, [&] {
      jpeg_start_decompress(&jpeg_);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        if (is_cmyk()) {
          read_cmyk_row(inks.data(),
                        destination + std::size_t{3} * jpeg_.output_width * jpeg_.output_scanline);
        } else {
          const std::size_t pitch = std::size_t{jpeg_.output_width} * jpeg_.output_components;
          jpeg_read_scanlines(
              &jpeg_, row_pointers(destination, pitch, jpeg_.output_scanline, jpeg_.output_height).data(),
              kRowsAtOnce);
        }
      }
      jpeg_finish_decompress(&jpeg_);
    });
    // Bytes left over after the pixels are harmless padding, or a sign that the decoder lost its place.
    if (const std::string warning = trap_.take_warning(); !warning.empty()) {
      warnings_.push_back(fmt::format("JPEG: {}; the picture may be damaged", warning));
    }
  }

 private:
  bool is_cmyk() const { return jpeg_.output_components == 4; }

  void describe_output() {
    header_.layout = image_layout(ElementType::u8, {jpeg_.output_width, jpeg_.output_height},
                                  jpeg_.output_components == 1 ? 1 : 3);
  }

  void read_markers() {
    bool has_exif = false;
    for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const ByteView content(marker->data, marker->data_length);
      if (as_text(content).starts_with("Exif\0\0"sv) && !std::exchange(has_exif, true))
        header_.orientation = exif_orientation(content);
      if (as_text(content).starts_with("MPF\0"sv) && has_several_views(content.subspan(4)))
        warnings_.emplace_back(kSeveralFrames);
    }
  }

  /// The inks are stored inverted, after Adobe's practice, so each is already a share of white.
  void read_cmyk_row(std::uint8_t* inks, std::uint8_t* rgb) {
    jpeg_read_scanlines(&jpeg_, &inks, 1);
    for (std::size_t x = 0; x < jpeg_.output_width; ++x) {
      for (std::size_t c = 0; c < 3; ++c)
        rgb[3 * x + c] = math::blend<std::uint8_t>(inks[4 * x + c], 0, inks[4 * x + 3], 255);
    }
  }

  Buffer file_;
  ErrorTrap trap_{ErrorCode::damaged};
  Codec<jpeg_decompress_struct> jpeg_{trap_};
};

}  // namespace

std::unique_ptr<Decoder> open_jpeg(Buffer file) {
  return std::make_unique<JpegDecoder>(std::move(file));
}

}  // namespace warpline
