#include "planning/embedded.h"

#include <fmt/format.h>

#include "codecs/color/named_colors.h"
#include "codecs/color/profiles.h"
#include "codecs/metadata/exif.h"
#include "codecs/metadata/xmp.h"
#include "planning/format_options.h"

namespace warpline {

Embedded::Embedded(const Decoder& decoder, const FormatFacts& format, const BatchOptions& options,
                   std::vector<std::string>& warnings)
    : format_(&format), options_(&options), storage_(decoder.header().storage) {
  // Indices that are read as gray are no colours.
  if (options.channels != Channels::index) {
    profile_ = decoder.header().profile;
    hdr_ = decoder.header().hdr;
  }
  if (!options.keep_metadata) return;
  metadata_ = decoder.metadata();
  if (options.orient && decoder.header().orientation != 1) {
    reset_exif_orientation(metadata_.exif);
    reset_xmp_orientation(metadata_.xmp);
  }
  if (options.colors == Colors::srgb) reset_exif_colors(metadata_.exif);
  erase_previews(metadata_.exif);
  remove_stale_xmp(metadata_.xmp);
  const auto fit = [&](std::string_view name, Bytes& bytes, std::string_view prefix) {
    if (bytes.empty() || prefix.size() + bytes.size() <= format.metadata_room) return;
    warnings.push_back(fmt::format("its {} bytes of {} are dropped, since {} has no room for them",
                                   bytes.size(), name, format.name));
    bytes.clear();
  };
  fit("EXIF", metadata_.exif, kExifPrefix);
  fit("XMP", metadata_.xmp, kXmpPrefix);
}

EncodeOptions Embedded::options() const {
  return encode_options(*options_, format_->format, storage_);
}

EncodeOptions Embedded::options_for(const Layout& output, const Annotations& annotations) {
  EncodeOptions encoding = options();
  if (format_->holds_profile) {
    const int colors = annotations.palette ? 3 : pictures_of(output).channels - output.extra_bands;
    fitted_profile_ =
        profile_for_channels(annotations.white == White::linear ? linear_profile() : profile_, colors);
    describe_picture(metadata_.exif, pictures_of(output).size(), annotations.resolution);
  }
  if (fitted_profile_.empty() && !profile_.empty() && !is_srgb_profile(profile_)) has_dropped_profile_ = true;
  encoding.profile = fitted_profile_;
  encoding.exif = metadata_.exif;
  encoding.xmp = metadata_.xmp;
  encoding.hdr = hdr_;
  encoding.annotations = annotations;
  return encoding;
}

}  // namespace warpline
