#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

/// 8-bit gray or RGB. Unless it is optimized or progressive, it is baseline with the standard tables.
Bytes encode_jpeg(const Payload& picture, const EncodeOptions& options);

/// Makes the same files as `encode_jpeg` from scans that a device coded. The headers and tables are
/// libjpeg's own, from a file of one pixel.
class JpegWrapper {
 public:
  /// Only the quality and the subsampling are used.
  explicit JpegWrapper(const EncodeOptions& options);

  /// A device codes scans with the standard tables only.
  static bool suits(const EncodeOptions& options) { return !options.optimize && !options.progressive; }

  /// How the scan of such a picture must be coded.
  const std::shared_ptr<const JpegCoding>& coding_for(const Layout& picture) const {
    return sample_for(picture).coding;
  }
  /// `options` are those of the constructor, with the file's profile and metadata.
  Bytes wrap(const Payload& scan, const EncodeOptions& options) const;

 private:
  struct Sample {
    Bytes headers;
    std::shared_ptr<const JpegCoding> coding;
  };

  static Sample sample(std::int64_t channels, const EncodeOptions& options);
  const Sample& sample_for(const Layout& picture) const;

  Sample gray_;
  Sample colour_;
};

}  // namespace warpline
