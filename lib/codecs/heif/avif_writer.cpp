#include "codecs/heif/avif_writer.h"

#include <algorithm>

#include "codecs/color/named_colors.h"
#include "codecs/heif/libheif.h"
#include "core/byte_order.h"
#include "kernels/convert/convert.h"

namespace warpline {
namespace {

void check_encoding(const heif_error& error) {
  if (error.code == heif_error_Memory_allocation_error) throw std::bad_alloc();
  if (error.code != heif_error_Ok)
    fail(ErrorCode::write_failed, "AVIF: the picture cannot be encoded ({})", error.message);
}

/// The picture as full-range BT.601 planes. libheif 1.15 would take one pixel of each four for the chroma,
/// and later releases would convert to other values, so the conversion is done here.
template <typename T>
class PlanarImage {
 public:
  PlanarImage(const Payload& picture, Subsampling subsampling)
      : shape_(pictures_of(picture.layout)), pixels_(picture.data.as<const T>()) {
    const bool is_gray = shape_.channels < 3;
    const heif_chroma chroma = is_gray                            ? heif_chroma_monochrome
                               : subsampling == Subsampling::s420 ? heif_chroma_420
                               : subsampling == Subsampling::s422 ? heif_chroma_422
                                                                  : heif_chroma_444;
    heif_image* created = nullptr;
    check_encoding(heif_.image_create(static_cast<int>(shape_.width), static_cast<int>(shape_.height),
                                      is_gray ? heif_colorspace_monochrome : heif_colorspace_YCbCr, chroma,
                                      &created));
    image_.reset(created, heif_.image_release);

    add_plane(heif_channel_Y, {1, 1},
              [&](const T* pixel) { return is_gray ? pixel[0] : math::luma(pixel[0], pixel[1], pixel[2]); });
    if (shape_.channels % 2 == 0)
      add_plane(heif_channel_Alpha, {1, 1}, [&](const T* pixel) { return pixel[shape_.channels - 1]; });
    if (is_gray) return;
    const Size cell{chroma == heif_chroma_444 ? 1 : 2, chroma == heif_chroma_420 ? 2 : 1};
    add_plane(heif_channel_Cb, cell,
              [](const T* rgb) { return kNoChroma - 0.168736 * rgb[0] - 0.331264 * rgb[1] + 0.5 * rgb[2]; });
    add_plane(heif_channel_Cr, cell,
              [](const T* rgb) { return kNoChroma + 0.5 * rgb[0] - 0.418688 * rgb[1] - 0.081312 * rgb[2]; });
  }

  const std::shared_ptr<heif_image>& image() const { return image_; }

 private:
  static constexpr int kBits = sizeof(T) == 1 ? 8 : 12;
  static constexpr T kLargest = (1U << kBits) - 1;
  /// The factor from the picture's samples to those of the planes.
  static constexpr double kScale = double{kLargest} / math::kFullScale<T>;
  static constexpr double kNoChroma = (1U << (kBits - 1)) / kScale;

  /// Each sample is the mean of `value_of` over a cell of pixels.
  template <typename ValueOf>
  void add_plane(heif_channel channel, Size cell, ValueOf value_of) {
    const Size size{divide_up(shape_.width, cell.width), divide_up(shape_.height, cell.height)};
    check_encoding(heif_.image_add_plane(image_.get(), channel, static_cast<int>(size.width),
                                         static_cast<int>(size.height), kBits));
    int stride = 0;
    std::uint8_t* plane = heif_.image_get_plane(image_.get(), channel, &stride);
    for (std::int64_t y = 0; y < size.height; ++y) {
      for (std::int64_t x = 0; x < size.width; ++x) {
        double sum = 0;
        for (std::int64_t row = y * cell.height; row < (y + 1) * cell.height; ++row) {
          for (std::int64_t column = x * cell.width; column < (x + 1) * cell.width; ++column)
            sum += value_of(pixels_ + (std::min(row, shape_.height - 1) * shape_.width +
                                       std::min(column, shape_.width - 1)) *
                                          shape_.channels);
        }
        reinterpret_cast<T*>(plane + y * stride)[x] = std::min(
            math::to_sample<T>(kScale * sum / static_cast<double>(cell.width * cell.height)), T{kLargest});
      }
    }
  }

  const Libheif& heif_ = Libheif::get();
  Pictures shape_;
  const T* pixels_;
  std::shared_ptr<heif_image> image_;
};

std::shared_ptr<heif_encoder> av1_encoder(const Libheif& heif, heif_context* context,
                                          const EncodeOptions& options) {
  const heif_encoder_descriptor* descriptor = nullptr;
  if (heif.context_get_encoder_descriptors(context, heif_compression_AV1, "aom", &descriptor, 1) < 1)
    fail(ErrorCode::unsupported,
         "libheif has no encoder for AVIF; install the package libheif-plugin-aomenc");
  heif_encoder* encoder = nullptr;
  check_encoding(heif.context_get_encoder(context, descriptor, &encoder));
  std::shared_ptr<heif_encoder> owner(encoder, heif.encoder_release);
  constexpr std::array kChromas = {"420", "422", "444"};
  check_encoding(heif.encoder_set_lossy_quality(encoder, options.quality));
  check_encoding(heif.encoder_set_parameter(encoder, "chroma",
                                            kChromas.at(static_cast<std::size_t>(options.subsampling))));
  check_encoding(heif.encoder_set_parameter(encoder, "speed", options.optimize ? "4" : "6"));
  // Each worker encodes a file of its own, and the bytes would depend on the number of threads.
  check_encoding(heif.encoder_set_parameter(encoder, "threads", "1"));
  return owner;
}

heif_error append_to_file(heif_context* /*context*/, const void* data, std::size_t size, void* file) {
  append(*static_cast<Bytes*>(file), {static_cast<const std::uint8_t*>(data), size});
  return {heif_error_Ok, heif_suberror_Unspecified, ""};
}

}  // namespace

Bytes encode_avif(const Payload& picture, const EncodeOptions& options) {
  const Libheif& heif = Libheif::get();
  const std::shared_ptr<heif_context> context(heif.context_alloc(), heif.context_free);
  const std::shared_ptr<heif_encoder> encoder = av1_encoder(heif, context.get(), options);
  const std::shared_ptr<heif_image> image =
      picture.layout.type == ElementType::u16
          ? PlanarImage<std::uint16_t>(picture, options.subsampling).image()
          : PlanarImage<std::uint8_t>(picture, options.subsampling).image();

  const std::shared_ptr<heif_color_profile_nclx> colors(heif.nclx_color_profile_alloc(),
                                                        heif.nclx_color_profile_free);
  const bool has_profile = !options.profile.empty();
  colors->color_primaries =
      has_profile ? heif_color_primaries_unspecified : heif_color_primaries_ITU_R_BT_709_5;
  colors->transfer_characteristics =
      has_profile ? heif_transfer_characteristic_unspecified : heif_transfer_characteristic_IEC_61966_2_1;
  if (options.hdr) {
    // libheif would not read a box that has a reserved number, and the curve would be lost with it.
    colors->color_primaries = primaries_numbered(options.hdr->primaries) == kSrgbPrimaries
                                  ? heif_color_primaries_ITU_R_BT_709_5
                                  : static_cast<heif_color_primaries>(options.hdr->primaries);
    colors->transfer_characteristics = static_cast<heif_transfer_characteristics>(options.hdr->transfer);
  }
  colors->matrix_coefficients = heif_matrix_coefficients_ITU_R_BT_601_6;
  colors->full_range_flag = 1;
  check_encoding(heif.image_set_nclx_color_profile(image.get(), colors.get()));
  if (has_profile)
    check_encoding(heif.image_set_raw_color_profile(image.get(), "prof", options.profile.data(),
                                                    options.profile.size()));

  const std::shared_ptr<heif_encoding_options> settings(heif.encoding_options_alloc(),
                                                        heif.encoding_options_free);
  settings->output_nclx_profile = colors.get();
  settings->macOS_compatibility_workaround_no_nclx_profile = 0;
  heif_image_handle* encoded = nullptr;
  check_encoding(
      heif.context_encode_image(context.get(), image.get(), encoder.get(), settings.get(), &encoded));
  const std::shared_ptr<heif_image_handle> handle(encoded, heif.image_handle_release);
  if (!options.exif.empty())
    check_encoding(heif.context_add_exif_metadata(context.get(), encoded, options.exif.data(),
                                                  static_cast<int>(options.exif.size())));
  if (!options.xmp.empty())
    check_encoding(heif.context_add_XMP_metadata(context.get(), encoded, options.xmp.data(),
                                                 static_cast<int>(options.xmp.size())));

  Bytes file;
  heif_writer writer{1, append_to_file};
  check_encoding(heif.context_write(context.get(), &writer, &file));
  return file;
}

}  // namespace warpline
