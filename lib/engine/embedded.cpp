#include "engine/embedded.h"

#include <fmt/format.h>

#include "io/metadata.h"
#include "io/profiles.h"

namespace warpline {

Embedded::Embedded(const Decoder& decoder, const FormatFacts& format, const BatchOptions& options,
                   std::vector<std::string>& warnings)
    : profile_(decoder.header().profile), can_carry_profile_(format.holds_profile) {
  if (!options.keep_metadata) return;
  metadata_ = decoder.metadata();
  if (options.orient && decoder.header().orientation != 1) reset_orientation(metadata_);
  const auto fit = [&](std::string_view name, Bytes& bytes, std::string_view prefix) {
    if (bytes.empty() || prefix.size() + bytes.size() <= format.metadata_room) return;
    warnings.push_back(fmt::format("its {} bytes of {} are dropped, since {} has no room for them",
                                   bytes.size(), name, format.name));
    bytes.clear();
  };
  fit("EXIF", metadata_.exif, kExifPrefix);
  fit("XMP", metadata_.xmp, kXmpPrefix);
}

EncodeOptions Embedded::add_to(EncodeOptions options, const Layout& output) {
  if (can_carry_profile_ && profile_fits(profile_, pictures_of(output).channels)) {
    options.profile = profile_;
  } else if (!profile_.empty() && !is_srgb_profile(profile_)) {
    has_dropped_profile_ = true;
  }
  if (!metadata_.exif.empty()) describe_size(metadata_.exif, pictures_of(output).size());
  options.exif = metadata_.exif;
  options.xmp = metadata_.xmp;
  return options;
}

}  // namespace warpline
