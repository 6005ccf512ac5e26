#pragma once

#include <string>
#include <vector>

#include "io/formats.h"

namespace warpline {

/// The colour profile and the metadata that go from one input into its outputs.
class Embedded {
 public:
  Embedded() = default;
  /// Before the file is decoded. Adds a warning for metadata that `format` has no room for.
  Embedded(const Decoder& decoder, const FormatFacts& format, const BatchOptions& options,
           std::vector<std::string>& warnings);

  /// `options` with what an output of that layout carries. It refers to this, until the next call.
  EncodeOptions add_to(EncodeOptions options, const Layout& output);
  /// Whether an output went without a profile that was not sRGB.
  bool has_dropped_profile() const { return has_dropped_profile_; }

 private:
  Bytes profile_;
  bool can_carry_profile_ = false;
  bool has_dropped_profile_ = false;
  Metadata metadata_;
};

}  // namespace warpline
