#include "io/jpeg.h"

#include <cstdlib>

#include "io/byte_order.h"
#include "io/jpeg_plain.h"
#include "io/metadata.h"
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
    if (jpeg_.output_components == 4) header_.model = ColorModel::inks;
    header_.profile.assign(profile, profile + profile_bytes);
    if (const std::string warning = trap_.take_warning(); !warning.empty())
      warnings_.push_back("JPEG: " + warning);
    header_.orientation = exif_orientation(segment_after(kExifPrefix));
    if (has_several_views(segment_after("MPF\0"sv))) warnings_.emplace_back(kSeveralFrames);
    describe_output();
  }

  Metadata metadata() const override {
    return {copy_of(without_exif_prefix(segment_after(kExifPrefix))), copy_of(segment_after(kXmpPrefix))};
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
    const std::size_t pitch = std::size_t{jpeg_.output_width} * jpeg_.output_components;
    trap_.guard(jpeg_, [&] {
      jpeg_start_decompress(&jpeg_);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        jpeg_read_scanlines(
            &jpeg_, row_pointers(destination, pitch, jpeg_.output_scanline, jpeg_.output_height).data(),
            kRowsAtOnce);
      }
      jpeg_finish_decompress(&jpeg_);
    });
    // Inks are stored inverted, after Adobe's practice.
    if (header_.model == ColorModel::inks) {
      for (std::uint8_t& ink : std::span(destination, header_.layout.bytes())) ink = ~ink;
    }
    // Bytes left over after the pixels are harmless padding, or a sign that the decoder lost its place.
    if (const std::string warning = trap_.take_warning(); !warning.empty()) {
      warnings_.push_back(fmt::format("JPEG: {}; the picture may be damaged", warning));
    }
  }

 private:
  void describe_output() {
    header_.layout =
        image_layout(ElementType::u8, {jpeg_.output_width, jpeg_.output_height}, jpeg_.output_components);
  }

  /// The rest of the first segment that starts so, or nothing.
  ByteView segment_after(std::string_view prefix) const {
    for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const ByteView content(marker->data, marker->data_length);
      if (as_text(content).starts_with(prefix)) return content.subspan(prefix.size());
    }
    return {};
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
