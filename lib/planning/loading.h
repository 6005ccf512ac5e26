#pragma once

#include "codecs/codec.h"
#include "planning/graph.h"
#include "warpline/batch.h"

// What is done to an image as it is loaded, be it an input or an operand.

namespace warpline {

/// The number of channels that any choice but `keep` gives.
inline int channel_count(Channels channels) {
  return channels == Channels::rgba ? 4 : channels == Channels::rgb ? 3 : 1;
}

/// Fails an image that is too large or cut short, or that has channels which would be lost unasked. If the
/// options ask for a palette's indices, it makes the decoder give those.
void prepare_image(Decoder& decoder, const BatchOptions& options);

/// Returns the header's annotations as they are once the picture has that orientation applied.
Annotations loaded_annotations(const Header& header, int orientation, const BatchOptions& options);

/// The steps that come before the user's: converting colours, changing channels and turning upright.
class Loading {
 public:
  explicit Loading(const BatchOptions& options);

  /// Appends them for the program's input, and returns the slot of the result. The tables and the orientation
  /// are those of its Header. Throws InputError.
  Slot plan(Program& program, const std::shared_ptr<const Bytes>& color_tables, int orientation,
            const Annotations& annotations) const;

 private:
  Graph graph_;
};

}  // namespace warpline
