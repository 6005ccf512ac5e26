#include "io/heif.h"

#include <cstring>

#include "io/byte_order.h"
#include "io/libheif.h"
#include "io/metadata.h"
#include "io/profiles.h"
#include "io/samples.h"

namespace warpline {
namespace {

void check(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  const bool is_unsupported =
      error.code == heif_error_Unsupported_feature || error.code == heif_error_Unsupported_filetype;
  const std::string_view message = error.message;
  fail(error.code == heif_error_Memory_allocation_error ? ErrorCode::too_large
       : is_unsupported                                 ? ErrorCode::unsupported
                                                        : ErrorCode::damaged,
       "HEIF: {}", message.substr(0, message.find('\n')));
}

class HeifDecoder final : public Decoder {
 public:
  explicit HeifDecoder(Buffer file)
      : file_(std::move(file)), context_(heif_.context_alloc(), heif_.context_free) {
    heif_.context_set_max_decoding_threads(context_.get(), 0);
    check(heif_.context_read_from_memory_without_copy(context_.get(), file_.data(), file_.size(), nullptr));
    heif_image_handle* primary = nullptr;
    check(heif_.context_get_primary_image_handle(context_.get(), &primary));
    handle_.reset(primary, heif_.image_handle_release);
    header_.layout = image_layout(
        heif_.image_handle_get_luma_bits_per_pixel(primary) > 8 ? ElementType::u16 : ElementType::u8,
        {heif_.image_handle_get_width(primary), heif_.image_handle_get_height(primary)},
        heif_.image_handle_has_alpha_channel(primary) != 0 ? 4 : 3);
    read_profile();
    if (heif_.context_get_number_of_top_level_images(context_.get()) > 1 ||
        as_text(file_.view()).substr(8, 4) == "avis")
      warnings_.emplace_back(kSeveralFrames);
  }

  Metadata metadata() const override {
    // EXIF starts with the count of bytes before its TIFF header.
    const Bytes exif = block("Exif");
    const std::size_t start = std::size_t{4} + read_number(exif, 0, 4, std::endian::big).value_or(0);
    Metadata found{copy_of(without_exif_prefix(ByteView(exif).subspan(std::min(start, exif.size())))),
                   block("mime", "application/rdf+xml")};
    reset_orientation(found);
    return found;
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    const Pictures shape = pictures_of(header_.layout);
    const bool is_deep = header_.layout.type == ElementType::u16;
    const heif_chroma chroma =
        shape.channels == 4 ? (is_deep ? heif_chroma_interleaved_RRGGBBAA_BE : heif_chroma_interleaved_RGBA)
                            : (is_deep ? heif_chroma_interleaved_RRGGBB_BE : heif_chroma_interleaved_RGB);
    heif_image* decoded = nullptr;
    check(heif_.decode_image(handle_.get(), &decoded, heif_colorspace_RGB, chroma, nullptr));
    const std::shared_ptr<heif_image> owner(decoded, heif_.image_release);
    int stride = 0;
    const std::uint8_t* rows = heif_.image_get_plane_readonly(decoded, heif_channel_interleaved, &stride);
    const std::int64_t pitch = static_cast<std::int64_t>(header_.layout.bytes()) / shape.height;
    if (rows == nullptr || stride < pitch ||
        heif_.image_get_width(decoded, heif_channel_interleaved) != shape.width ||
        heif_.image_get_height(decoded, heif_channel_interleaved) != shape.height)
      fail(ErrorCode::damaged, "HEIF: the picture is not of the size that the header says");
    for (std::int64_t y = 0; y < shape.height; ++y)
      std::memcpy(destination + y * pitch, rows + y * stride, pitch);

    const std::size_t count = shape.pixels() * shape.channels;
    if (!is_deep) return undo_premultiplying(std::span(destination, count));
    swap_bytes({destination, 2 * count}, 2);
    const std::span samples(reinterpret_cast<std::uint16_t*>(destination), count);
    fill_range(samples,
               std::clamp(heif_.image_get_bits_per_pixel_range(decoded, heif_channel_interleaved), 8, 16));
    undo_premultiplying(samples);
  }

 private:
  template <typename T>
  void undo_premultiplying(std::span<T> samples) const {
    if (has_alpha(header_.layout) && heif_.image_handle_is_premultiplied_alpha(handle_.get()) != 0)
      change_colors(samples, 4, math::unpremultiplied<T>);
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

  /// A file may name its primaries in place of a profile.
  void read_profile() {
    header_.profile.resize(heif_.image_handle_get_raw_color_profile_size(handle_.get()));
    if (!header_.profile.empty())
      return check(heif_.image_handle_get_raw_color_profile(handle_.get(), header_.profile.data()));
    heif_color_profile_nclx* named = nullptr;
    if (heif_.image_handle_get_nclx_color_profile(handle_.get(), &named).code != heif_error_Ok) return;
    const std::shared_ptr<heif_color_profile_nclx> owner(named, heif_.nclx_color_profile_free);
    if (named->transfer_characteristics == heif_transfer_characteristic_ITU_R_BT_2100_0_PQ ||
        named->transfer_characteristics == heif_transfer_characteristic_ITU_R_BT_2100_0_HLG) {
      warnings_.emplace_back(
          "the picture is HDR (PQ or HLG), which is not tone-mapped, so it will look flat");
    } else if (named->color_primaries > heif_color_primaries_unspecified) {
      header_.profile = profile_with_primaries({named->color_primary_red_x, named->color_primary_red_y,
                                                named->color_primary_green_x, named->color_primary_green_y,
                                                named->color_primary_blue_x, named->color_primary_blue_y,
                                                named->color_primary_white_x, named->color_primary_white_y});
    }
  }

  const Libheif& heif_ = Libheif::get();
  Buffer file_;
  std::shared_ptr<heif_context> context_;
  std::shared_ptr<heif_image_handle> handle_;
};

}  // namespace

std::unique_ptr<Decoder> open_heif(Buffer file) {
  return std::make_unique<HeifDecoder>(std::move(file));
}

}  // namespace warpline
