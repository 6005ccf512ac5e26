#include "planning/loading.h"

#include <array>

#include "codecs/color/tone_mapping.h"
#include "core/error.h"
#include "ops/convert/picture_steps.h"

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
  if (header.hdr && options.channels != Channels::index)
    annotations.encoding = std::bind_front(hdr_signals, *header.hdr);
  return annotations;
}

Loading::Loading(const BatchOptions& options) {
  graph_.add_conditional(std::make_unique<ColorStep>());
  if (options.channels != Channels::keep) {
    graph_.add(std::make_unique<ChannelsStep>(channel_count(options.channels),
                                              options.channels == Channels::index, options.background));
  }
  graph_.add_conditional(std::make_unique<OrientStep>());
}

Slot Loading::plan(Program& program, const std::shared_ptr<const Bytes>& color_tables, int orientation,
                   const Annotations& annotations) const {
  std::array<StepArguments, 3> arguments;
  if (color_tables) arguments.front().parameters = ColorParameters(color_tables);
  if (orientation != 1) arguments.at(graph_.nodes().size() - 1).parameters = Orientation{orientation};
  return graph_
      .plan(program, {.annotations = {.nodata = annotations.nodata, .encoding = annotations.encoding}},
            arguments)
      .last.outputs.front();
}

}  // namespace warpline
