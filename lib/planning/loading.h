#pragma once

#include "codecs/codec.h"
#include "graph/program.h"
#include "warpline/batch.h"

// What is done to an image as it is loaded, be it an input or an operand.

namespace warpline {

/// Not for `keep`.
inline int channel_count(Channels channels) {
  return channels == Channels::rgba ? 4 : channels == Channels::rgb ? 3 : 1;
}

/// Fails an image that is too large or cut short, or that has channels which would be lost unasked. Under
/// `--channels index` it makes the decoder give those.
void prepare_image(Decoder& decoder, const BatchOptions& options);

/// Those of the header, for the picture once it has that orientation applied.
Annotations loaded_annotations(const Header& header, int orientation, const BatchOptions& options);

/// `--color`, `--channels`, and turning the program's input upright.
Slot plan_loading(Program& program, std::shared_ptr<const Bytes> color_tables, int orientation,
                  std::optional<double> nodata, const BatchOptions& options);

}  // namespace warpline
