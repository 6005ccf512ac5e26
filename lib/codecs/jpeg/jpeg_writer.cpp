#include "codecs/jpeg/jpeg_writer.h"

#include "codecs/jpeg/libjpeg.h"
#include "codecs/metadata/exif.h"
#include "codecs/metadata/xmp.h"
#include "codecs/resolution.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

using namespace libjpeg;

/// Collects libjpeg's output in a vector that doubles.
struct Destination : jpeg_destination_mgr {
  Bytes bytes;

  explicit Destination(std::size_t first_guess) : jpeg_destination_mgr{}, bytes(first_guess) {
    next_output_byte = bytes.data();
    free_in_buffer = bytes.size();
    init_destination = term_destination = [](j_compress_ptr) {};
    empty_output_buffer = [](j_compress_ptr jpeg) -> boolean {
      if (!static_cast<Destination*>(jpeg->dest)->grow()) ERREXIT1(jpeg, JERR_OUT_OF_MEMORY, 0);
      return TRUE;
    };
  }

  bool grow() noexcept try {
    free_in_buffer = bytes.size();
    bytes.resize(2 * bytes.size());
    next_output_byte = bytes.data() + free_in_buffer;
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
};

/// The result is empty if there is no content.
Bytes segment_of(std::string_view prefix, ByteView content) {
  if (content.empty()) return {};
  Bytes segment = copy_of(as_bytes(prefix));
  append(segment, content);
  return segment;
}

}  // namespace

// libjpeg starts every file with a JFIF segment, which has a unit and two densities.
void set_jpeg_density(Bytes& file, const std::optional<Resolution>& resolution) {
  constexpr std::size_t kUnitOffset = 13;
  if (!resolution) return;
  // A microscope's densities may fit only per centimetre, or not at all.
  const double most = resolution->has_unit ? std::max(resolution->x, resolution->y) : 0;
  if (most > UINT16_MAX * kCentimetresPerInch) return;
  const bool is_metric = most > UINT16_MAX;
  const auto [x, y] = whole_densities(*resolution, is_metric ? kCentimetresPerInch : 1, UINT16_MAX);
  file.at(kUnitOffset) = is_metric ? 2 : resolution->has_unit ? 1 : 0;
  write_number(file, kUnitOffset + 1, 4, std::endian::big, x << 16U | y);
}

Bytes encode_jpeg(const Payload& picture, const EncodeOptions& options) {
  const Pictures shape = pictures_of(picture.layout);
  ErrorTrap trap(ErrorCode::write_failed);
  Codec<jpeg_compress_struct> jpeg(trap);
  Destination destination(shape.pixels() / 2 + options.profile.size() + 1024);
  const std::array segments = {segment_of(kExifPrefix, options.exif), segment_of(kXmpPrefix, options.xmp)};
  trap.guard(jpeg, [&] {
    jpeg_create_compress(&jpeg);
    jpeg.dest = &destination;
    jpeg.image_width = shape.width;
    jpeg.image_height = shape.height;
    jpeg.input_components = shape.channels;
    jpeg.in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, options.quality, TRUE);
    if (shape.channels == 3) {
      jpeg.comp_info[0].h_samp_factor = options.subsampling == Subsampling::s444 ? 1 : 2;
      jpeg.comp_info[0].v_samp_factor = options.subsampling == Subsampling::s420 ? 2 : 1;
    }
    jpeg.optimize_coding = options.optimize ? TRUE : FALSE;
    if (options.progressive) jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    for (const Bytes& segment : segments) {
      if (!segment.empty()) jpeg_write_marker(&jpeg, JPEG_APP0 + 1, segment.data(), segment.size());
    }
    if (!options.profile.empty())
      jpeg_write_icc_profile(&jpeg, options.profile.data(), options.profile.size());
    while (jpeg.next_scanline < jpeg.image_height) {
      jpeg_write_scanlines(&jpeg,
                           row_pointers(picture.data.data(), shape.width * shape.channels, jpeg.next_scanline,
                                        jpeg.image_height)
                               .data(),
                           kRowsAtOnce);
    }
    jpeg_finish_compress(&jpeg);
  });
  destination.bytes.resize(destination.bytes.size() - destination.free_in_buffer);
  set_jpeg_density(destination.bytes, options.annotations.resolution);
  return std::move(destination.bytes);
}

}  // namespace warpline
