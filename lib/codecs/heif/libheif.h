#pragma once

#include <libheif/heif.h>

#include "core/error.h"
#include "core/shared_library.h"

namespace warpline {

/// libheif and its video codecs take longer to load than a small job takes to run, so they are loaded for the
/// first file that needs them, and need not be installed otherwise.
class Libheif : FunctionTable {
  Libheif() : FunctionTable("libheif.so.1") {
    if (is_whole()) init(nullptr);
  }

 public:
  /// Throws InputError if it is missing.
  static const Libheif& get() {
    static const Libheif library;
    if (!library.is_whole())
      fail(ErrorCode::unsupported, "HEIC and AVIF need libheif 1.15 or later; install the package libheif1");
    return library;
  }

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name
#define WARPLINE_HEIF(name) const decltype(&heif_##name) name = find<decltype(&heif_##name)>("heif_" #name)
  WARPLINE_HEIF(init);
  WARPLINE_HEIF(have_decoder_for_format);
  WARPLINE_HEIF(context_alloc);
  WARPLINE_HEIF(context_free);
  WARPLINE_HEIF(context_set_max_decoding_threads);
  WARPLINE_HEIF(context_read_from_memory_without_copy);
  WARPLINE_HEIF(context_get_number_of_top_level_images);
  WARPLINE_HEIF(context_get_primary_image_handle);
  WARPLINE_HEIF(image_handle_release);
  WARPLINE_HEIF(image_handle_get_width);
  WARPLINE_HEIF(image_handle_get_height);
  WARPLINE_HEIF(image_handle_has_alpha_channel);
  WARPLINE_HEIF(image_handle_is_premultiplied_alpha);
  WARPLINE_HEIF(image_handle_get_luma_bits_per_pixel);
  WARPLINE_HEIF(image_handle_get_raw_color_profile_size);
  WARPLINE_HEIF(image_handle_get_raw_color_profile);
  WARPLINE_HEIF(image_handle_get_nclx_color_profile);
  WARPLINE_HEIF(nclx_color_profile_free);
  WARPLINE_HEIF(image_handle_get_list_of_metadata_block_IDs);
  WARPLINE_HEIF(image_handle_get_metadata_content_type);
  WARPLINE_HEIF(image_handle_get_metadata_size);
  WARPLINE_HEIF(image_handle_get_metadata);
  WARPLINE_HEIF(decode_image);
  WARPLINE_HEIF(image_release);
  WARPLINE_HEIF(image_get_nclx_color_profile);
  WARPLINE_HEIF(image_get_width);
  WARPLINE_HEIF(image_get_height);
  WARPLINE_HEIF(image_get_bits_per_pixel_range);
  WARPLINE_HEIF(image_get_plane_readonly);
  WARPLINE_HEIF(image_create);
  WARPLINE_HEIF(image_add_plane);
  WARPLINE_HEIF(image_get_plane);
  WARPLINE_HEIF(image_set_raw_color_profile);
  WARPLINE_HEIF(image_set_nclx_color_profile);
  WARPLINE_HEIF(nclx_color_profile_alloc);
  WARPLINE_HEIF(context_get_encoder_descriptors);
  WARPLINE_HEIF(context_get_encoder);
  WARPLINE_HEIF(encoder_release);
  WARPLINE_HEIF(encoder_set_lossy_quality);
  WARPLINE_HEIF(encoder_set_parameter);
  WARPLINE_HEIF(encoding_options_alloc);
  WARPLINE_HEIF(encoding_options_free);
  WARPLINE_HEIF(context_encode_image);
  WARPLINE_HEIF(context_add_exif_metadata);
  WARPLINE_HEIF(context_add_XMP_metadata);
  WARPLINE_HEIF(context_write);
#undef WARPLINE_HEIF
};

}  // namespace warpline
