#pragma once

#include <string>
#include <vector>

#include "codecs/formats.h"

namespace warpline {

/// What goes from one input into its outputs besides the pixels: its colours, its metadata, and how it was
/// stored.
class Embedded {
 public:
  Embedded() = default;
  /// It must be made before the file is decoded. Adds a warning for metadata that `format` has no room for.
  /// `options` must outlive this.
  Embedded(const Decoder& decoder, const FormatFacts& format, const BatchOptions& options,
           std::vector<std::string>& warnings);

  /// Returns the options that all the input's outputs share. They refer to this.
  EncodeOptions options() const;
  /// Returns the options with what one output carries. They refer to this, until the next call.
  EncodeOptions options_for(const Layout& output, const Annotations& annotations);
  /// Whether an output went without a profile that was not sRGB.
  bool has_dropped_profile() const { return has_dropped_profile_; }

 private:
  const FormatFacts* format_ = nullptr;
  const BatchOptions* options_ = nullptr;
  Storage storage_;
  Bytes profile_;
  std::optional<Cicp> hdr_;
  /// The profile as it suits the channels of the latest output.
  Bytes fitted_profile_;
  bool has_dropped_profile_ = false;
  Metadata metadata_;
};

}  // namespace warpline
