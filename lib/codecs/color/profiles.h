#pragma once

#include <compare>
#include <memory>
#include <string>

#include "codecs/codec.h"
#include "kernels/convert/recolor.h"

// ICC profiles, through Little CMS.

namespace warpline {

/// Whether a profile is one for gray (1 or 2 channels), or for RGB (3 or 4), as `channels` needs.
bool profile_fits(ByteView profile, int channels);

/// Whether a profile gives sRGB's colours to within a level, so that nothing is lost without it.
bool is_srgb_profile(ByteView profile);

/// Converts pixels to sRGB with the perceptual intent, as Pillow's ImageCms does. Gray stays gray, with
/// sRGB's curve; inks and Lab become RGB; alpha is copied. Thread-safe.
class SrgbTransform {
 public:
  struct Recipe {
    /// Lab needs none.
    std::string profile;
    /// u8 or u16; light may be f32 or f64 too.
    ElementType type;
    int channels;
    ColorModel model;

    auto operator<=>(const Recipe&) const = default;
  };

  /// From a cache, since a folder has few profiles and each takes milliseconds.
  static std::shared_ptr<const SrgbTransform> of(const Recipe& recipe);
  explicit SrgbTransform(const Recipe& recipe);

  /// False if the profile is broken, or is not for such pixels.
  bool is_usable() const { return handle_ != nullptr; }
  /// The two may be the same memory, unless these are inks.
  void apply(const void* source, void* destination, std::uint32_t pixels) const;
  /// The bytes of a math::ColorTables that does the same to within a level; null unless this is from 8-bit
  /// RGB with curves and a matrix, as cameras and screens have.
  const std::shared_ptr<const Bytes>& tables() const { return tables_; }
  std::size_t bytes() const { return bytes_; }

 private:
  bool agrees_with(const math::ColorTables& tables, int channels) const;

  std::shared_ptr<void> handle_;
  std::shared_ptr<const Bytes> tables_;
  /// For 8-bit gray, this holds the converted pixel of each level.
  Bytes gray_ramp_;
  std::size_t bytes_;
};

}  // namespace warpline
