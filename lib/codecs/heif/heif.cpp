#include "codecs/heif/heif.h"

#include "codecs/color/named_colors.h"
#include "codecs/heif/heif_properties.h"
#include "codecs/heif/libheif.h"
#include "codecs/heif/ycbcr.h"
#include "codecs/metadata/exif.h"
#include "codecs/metadata/xmp.h"
#include "codecs/numbers.h"
#include "codecs/samples.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

void check(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  std::string_view message = error.message;
  message = message.substr(0, message.find('\n'));
  if (error.code == heif_error_Unsupported_feature || error.code == heif_error_Unsupported_filetype)
    fail(ErrorCode::unsupported, "HEIF: this kind of the format is not read by the libheif here ({})",
         message);
  fail(error.code == heif_error_Memory_allocation_error ? ErrorCode::too_large : ErrorCode::damaged,
       "HEIF: {}", message);
}

class HeifDecoder final : public Decoder {
 public:
  explicit HeifDecoder(Buffer file)
      : properties_(file.view()),
        file_(properties_.needs_simplifying() ? Buffer(properties_.simplified(file.view()))
                                              : std::move(file)),
        context_(heif_.context_alloc(), heif_.context_free) {
    if (properties_.has_lost_tail) fail(ErrorCode::damaged, "HEIF: the picture's data ends in zeros");
    heif_.context_set_max_decoding_threads(context_.get(), 0);
    check(heif_.context_read_from_memory_without_copy(context_.get(), file_.data(), file_.size(), nullptr));
    heif_image_handle* primary = nullptr;
    check(heif_.context_get_primary_image_handle(context_.get(), &primary));
    handle_.reset(primary, heif_.image_handle_release);
    stored_ = {heif_.image_handle_get_width(primary), heif_.image_handle_get_height(primary)};
    header_.layout = image_layout(
        properties_.is_deep || heif_.image_handle_get_luma_bits_per_pixel(primary) > 8 ? ElementType::u16
                                                                                       : ElementType::u8,
        properties_.is_transposed ? Size{stored_.height, stored_.width} : stored_,
        heif_.image_handle_has_alpha_channel(primary) != 0 ? 4 : 3);
    header_.storage.is_gray = properties_.is_gray;
    read_colors();
    if (const auto resolution = exif_resolution(exif()))
      header_.annotations.resolution = properties_.is_transposed ? resolution->transposed() : resolution;
    if (sequence().further_pictures > 0) warnings_.emplace_back(kSeveralFrames);
  }

  Sequence sequence() const override {
    if (properties_.frames == 1)
      return {.further_pictures =
                  std::max(heif_.context_get_number_of_top_level_images(context_.get()) - 1, 0)};
    return {.kind = Sequence::Kind::animation,
            .has_unread_frames = true,
            .further_pictures = properties_.frames - 1};
  }

  Metadata metadata() const override {
    Metadata found{exif(), block("mime", "application/rdf+xml")};
    reset_exif_orientation(found.exif);
    reset_xmp_orientation(found.xmp);
    return found;
  }

  /// The video decoder's frames, libheif's copy of them, and its planes of RGB before and after interleaving.
  std::size_t scratch_bytes() const override { return 4 * header_.layout.bytes(); }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    heif_image* decoded = nullptr;
    // libheif 1.15 would make RGB of gray without minding its range.
    const heif_error error = heif_.decode_image(
        handle_.get(), &decoded, properties_.is_gray ? heif_colorspace_monochrome : heif_colorspace_RGB,
        wanted_chroma(), nullptr);
    if (error.code != heif_error_Ok) check_has_decoder();
    check(error);
    const std::shared_ptr<heif_image> owner(decoded, heif_.image_release);
    if (is_deep()) {
      copy_pixels(decoded, reinterpret_cast<std::uint16_t*>(destination));
    } else {
      copy_pixels(decoded, destination);
    }
    if (has_alpha(header_.layout) && heif_.image_handle_is_premultiplied_alpha(handle_.get()) != 0)
      undo_premultiplying(header_.layout, destination);
  }

 private:
  bool is_deep() const { return header_.layout.type == ElementType::u16; }

  heif_chroma wanted_chroma() const {
    if (properties_.is_gray) return heif_chroma_monochrome;
    if (properties_.subsampled) return heif_chroma_444;
    if (has_alpha(header_.layout))
      return is_deep() ? heif_chroma_interleaved_RRGGBBAA_BE : heif_chroma_interleaved_RGBA;
    return is_deep() ? heif_chroma_interleaved_RRGGBB_BE : heif_chroma_interleaved_RGB;
  }

  /// From version 1.16 on, distributions package each video decoder apart.
  void check_has_decoder() const {
    const bool is_av1 = as_text(file_.view()).find("av1C") < as_text(file_.view()).find("hvcC");
    if (heif_.have_decoder_for_format(is_av1 ? heif_compression_AV1 : heif_compression_HEVC) != 0) return;
    fail(ErrorCode::unsupported, "libheif has no decoder for {}; install the package libheif-plugin-{}",
         is_av1 ? "AVIF" : "HEIC", is_av1 ? "dav1d" : "libde265");
  }

  HeifPlane plane_of(const heif_image* image, heif_channel channel, int samples) const {
    int stride = 0;
    const std::uint8_t* rows = heif_.image_get_plane_readonly(image, channel, &stride);
    const int bits = heif_.image_get_bits_per_pixel_range(image, channel);
    if (rows == nullptr || bits < 1 || bits > 16 || stride < stored_.width * samples * (bits > 8 ? 2 : 1) ||
        heif_.image_get_width(image, channel) != stored_.width ||
        heif_.image_get_height(image, channel) != stored_.height)
      fail(ErrorCode::damaged, "HEIF: the picture is not of the size that the header says");
    return {rows, stride, static_cast<unsigned>(bits)};
  }

  /// Calls `copy(x, y, pixel)` with each place in the decoded picture, row by row, and its pixel in the
  /// upright one.
  template <typename T, typename Copy>
  void for_each_pixel(T* destination, Copy copy) const {
    const auto [count, height, width, channels] = pictures_of(header_.layout);
    const std::int64_t across = properties_.flips_across ? -channels : channels;
    const std::int64_t down = (properties_.flips_down ? -width : width) * channels;
    T* origin = destination + (across < 0 ? (1 - width) * across : 0) + (down < 0 ? (1 - height) * down : 0);
    const auto [x_step, y_step] =
        properties_.is_transposed ? std::pair(down, across) : std::pair(across, down);
    for (std::int64_t y = 0; y < stored_.height; ++y) {
      for (std::int64_t x = 0; x < stored_.width; ++x) copy(x, y, origin + (y * y_step + x * x_step));
    }
  }

  template <typename T>
  void copy_pixels(const heif_image* image, T* destination) const {
    if (properties_.is_gray) return copy_gray(image, destination);
    if (properties_.subsampled) return copy_subsampled(image, *properties_.subsampled, destination);
    const int channels = pictures_of(header_.layout).channels;
    const HeifPlane plane = plane_of(image, heif_channel_interleaved, channels);
    if (plane.stride < stored_.width * channels * std::int64_t{sizeof(T)})
      fail(ErrorCode::damaged, "HEIF: the picture is not of the depth that the header says");
    for_each_pixel(destination, [&](std::int64_t x, std::int64_t y, T* pixel) {
      const std::uint8_t* sample = plane.rows + y * plane.stride + x * channels * sizeof(T);
      for (int c = 0; c < channels; ++c, sample += sizeof(T))
        pixel[c] = sizeof(T) == 1 ? sample[0] : sample[0] << 8U | sample[1];
    });
    fill_range(std::span(destination, header_.layout.bytes() / sizeof(T)),
               std::clamp<unsigned>(plane.bits, 8, 8 * sizeof(T)));
  }

  /// Fills `count` channels from `first` on with one plane, and returns the bits of its samples.
  template <typename T>
  unsigned copy_plane(const heif_image* image, heif_channel channel, int first, int count,
                      T* destination) const {
    const HeifPlane plane = plane_of(image, channel, 1);
    const double scale = double{math::kFullScale<T>} / ((1U << plane.bits) - 1);
    for_each_pixel(destination, [&](std::int64_t x, std::int64_t y, T* pixel) {
      std::fill_n(pixel + first, count, math::to_sample<T>(scale * plane.at(x, y)));
    });
    return plane.bits;
  }

  template <typename T>
  void copy_subsampled(const heif_image* image, const YcbcrCoding& coding, T* destination) const {
    YcbcrRows rows(coding,
                   {plane_of(image, heif_channel_G, 1), plane_of(image, heif_channel_B, 1),
                    plane_of(image, heif_channel_R, 1)},
                   stored_);
    const float* rgb = nullptr;
    for_each_pixel(destination, [&](std::int64_t x, std::int64_t y, T* pixel) {
      if (x == 0) rgb = rows.convert(y).data();
      for (int c = 0; c < 3; ++c) pixel[c] = math::to_sample<T>(rgb[3 * x + c] * math::kFullScale<T>);
    });
    if (has_alpha(header_.layout)) copy_plane(image, heif_channel_Alpha, 3, 1, destination);
  }

  template <typename T>
  void copy_gray(const heif_image* image, T* destination) const {
    const unsigned bits = copy_plane(image, heif_channel_Y, 0, 3, destination);
    if (has_alpha(header_.layout)) copy_plane(image, heif_channel_Alpha, 3, 1, destination);
    auto named = named_colors(heif_.image_handle_get_nclx_color_profile, handle_.get());
    if (!named) named = named_colors(heif_.image_get_nclx_color_profile, image);
    if (named && named->full_range_flag == 0)
      widen_range(header_.layout, reinterpret_cast<std::uint8_t*>(destination), bits);
  }

  /// Returns null if `source` names no colours.
  template <typename Get, typename Source>
  std::shared_ptr<heif_color_profile_nclx> named_colors(Get get, const Source* source) const {
    heif_color_profile_nclx* named = nullptr;
    if (get(source, &named).code != heif_error_Ok || named == nullptr) return nullptr;
    return {named, heif_.nclx_color_profile_free};
  }

  Bytes exif() const {
    // It starts with the count of bytes before its TIFF header.
    const Bytes stored = block("Exif");
    const std::size_t start = std::size_t{4} + big_endian_at(stored, 0, 4);
    return copy_of(without_exif_prefix(ByteView(stored).subspan(std::min(start, stored.size()))));
  }

  /// The first block of metadata of that type, or nothing.
  Bytes block(const char* type, std::string_view content_type = "") const {
    std::array<heif_item_id, 16> ids{};
    const int count =
        heif_.image_handle_get_list_of_metadata_block_IDs(handle_.get(), type, ids.data(), ids.size());
    for (const heif_item_id id : std::span(ids).first(std::min<std::size_t>(count, ids.size()))) {
      if (!content_type.empty() &&
          content_type != heif_.image_handle_get_metadata_content_type(handle_.get(), id))
        continue;
      Bytes bytes(heif_.image_handle_get_metadata_size(handle_.get(), id));
      if (!bytes.empty()) check(heif_.image_handle_get_metadata(handle_.get(), id, bytes.data()));
      return bytes;
    }
    return {};
  }

  void read_colors() {
    header_.profile.resize(heif_.image_handle_get_raw_color_profile_size(handle_.get()));
    if (!header_.profile.empty())
      return check(heif_.image_handle_get_raw_color_profile(handle_.get(), header_.profile.data()));
    if (const auto named = named_colors(heif_.image_handle_get_nclx_color_profile, handle_.get()))
      name_colors(header_, {static_cast<std::uint8_t>(named->color_primaries),
                            static_cast<std::uint8_t>(named->transfer_characteristics)});
  }

  const Libheif& heif_ = Libheif::get();
  HeifProperties properties_;
  Buffer file_;
  /// The picture's size as it is stored, before any turn.
  Size stored_;
  std::shared_ptr<heif_context> context_;
  std::shared_ptr<heif_image_handle> handle_;
};

}  // namespace

std::unique_ptr<Decoder> open_heif(Buffer file) {
  return std::make_unique<HeifDecoder>(std::move(file));
}

}  // namespace warpline
