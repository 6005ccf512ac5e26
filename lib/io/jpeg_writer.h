#pragma once

#include <memory>

#include "core/codec.h"

namespace warpline {

/// 8-bit gray or RGB, as a baseline JPEG with the standard tables.
Bytes encode_jpeg(const Payload& picture, const EncodeOptions& options);

/// Makes the same files as `encode_jpeg` from scans that a device coded. The headers and tables are
/// libjpeg's own, from a file of one pixel.
class JpegWrapper {
 public:
  /// The options' profile is not used.
  explicit JpegWrapper(const EncodeOptions& options);

  /// How the scan of such a picture must be coded.
  const std::shared_ptr<const JpegCoding>& coding_for(const Layout& picture) const {
    return sample_for(picture).coding;
  }
  Bytes wrap(const Payload& scan, ByteView profile) const;

 private:
  struct Sample {
    Bytes headers;
    std::shared_ptr<const JpegCoding> coding;
  };

  static Sample sample(std::int64_t channels, const EncodeOptions& options);
  const Sample& sample_for(const Layout& picture) const;

  EncodeOptions options_;
  Sample gray_;
  Sample colour_;
};

}  // namespace warpline
