#include "planning/loading.h"

#include "core/error.h"
#include "ops/convert/convert.h"
#include "ops/convert/nodata.h"
#include "ops/gather/gather.h"

namespace warpline {

void prepare_image(Decoder& decoder, const BatchOptions& options) {
  const Header& header = decoder.header();
  check_pixel_limit(pictures_of(header.layout).size(), options.max_pixels, "the image");
  if (options.channels != Channels::keep) decoder.drop_bands();
  decoder.check_length();
  if (header.unread_channels > 0 && options.channels == Channels::keep) {
    fail(ErrorCode::mismatch,
         "it has {} more channel{} than a picture holds; add `channels` rgb or rgba to go without",
         header.unread_channels, header.unread_channels == 1 ? "" : "s");
  }
  if (options.channels == Channels::index && header.palette) decoder.read_indices();
}

Annotations loaded_annotations(const Header& header, int orientation, const BatchOptions& options) {
  Annotations annotations = header.annotations;
  if (annotations.resolution && turns_sideways(orientation))
    annotations.resolution = annotations.resolution->transposed();
  if (options.channels == Channels::index) annotations.palette = nullptr;
  return annotations;
}

Slot plan_loading(Program& program, std::shared_ptr<const Bytes> color_tables, int orientation,
                  std::optional<double> nodata, const BatchOptions& options) {
  Slot slot = plan_recolor(program, Program::kInput, std::move(color_tables));
  if (options.channels == Channels::keep) return plan_orient(program, slot, orientation);
  Layout layout = program.layout(slot);
  const int channels = channel_count(options.channels);
  const auto convert = [&](Slot source) {
    return plan_channels(program, source, channels, options.background);
  };
  if (pictures_of(layout).channels == channels) {
    layout.extra_bands = 0;
    program.relabel(slot, layout);
  } else if (options.channels == Channels::index) {
    fail(ErrorCode::mismatch,
         "`channels` index needs a palette or a gray picture, and this one has {} channels",
         pictures_of(layout).channels);
  } else {
    // Only gray is computed from several samples.
    slot = nodata && channels == 1 && !has_alpha(layout) ? plan_around_nodata(program, slot, *nodata, convert)
                                                         : convert(slot);
  }
  return plan_orient(program, slot, orientation);
}

}  // namespace warpline
