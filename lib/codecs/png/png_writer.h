#pragma once

#include "codecs/codec.h"

namespace warpline {

/// u8 or u16, with 1 to 4 channels.
Bytes encode_png(const Payload& picture, const EncodeOptions& options);

/// Makes the same files as `encode_png`. The device stages give the zlib stream, and the host adds the
/// chunks.
class PngEncodeAction final : public EncodeActionOf<PngEncodeAction> {
 public:
  /// Returns null for a file that is to be optimised, or is huge.
  static std::shared_ptr<const PngEncodeAction> of(const Layout& picture, const EncodeOptions& options);

  explicit PngEncodeAction(bool is_indexed) : is_indexed_(is_indexed) {}

  bool is_indexed() const { return is_indexed_; }
  Bytes finish(const Payload& coded, const EncodeOptions& options) const override;

 private:
  bool is_indexed_;
};

}  // namespace warpline
