#include "data/combine/combined_picture.h"

#include "codecs/color/color_decoder.h"
#include "codecs/metadata/exif.h"
#include "codecs/metadata/xmp.h"
#include "ops/convert/fill.h"
#include "planning/format_options.h"
#include "planning/loading.h"

namespace warpline {
namespace {

class CombinedDecoder final : public Decoder {
 public:
  CombinedDecoder(Header header, Metadata metadata, Buffer samples)
      : metadata_(std::move(metadata)), samples_(std::move(samples)) {
    header_ = std::move(header);
  }

  Metadata metadata() const override { return metadata_; }
  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    std::ranges::copy(samples_.view(), destination);
  }

 private:
  Metadata metadata_;
  Buffer samples_;
};

}  // namespace

Input combined_picture(const CombineWriter& writer, const Input& first, const BatchOptions& options,
                       Color background, const std::optional<Resolution>* resolution, int threads) {
  const std::unique_ptr<Decoder> decoder =
      with_colors(first.source().load(heap()).decoder, options.colors, false);
  const Header& own = decoder->header();
  const int orientation = options.orient ? own.orientation : 1;
  Header header{.layout = writer.canvas(),
                .profile = own.profile,
                .annotations = loaded_annotations(own, orientation, options),
                .storage = own.storage};
  if (resolution != nullptr) header.annotations.resolution = *resolution;
  Metadata metadata = options.keep_metadata ? decoder->metadata() : Metadata();
  if (orientation != 1) {
    reset_exif_orientation(metadata.exif);
    reset_xmp_orientation(metadata.xmp);
  }
  // A mean has more than the 8 bits of its pictures, and an output that can hold them gets them.
  const bool widens = header.layout.type == ElementType::u8 && !header.annotations.nodata &&
                      (options.depth == 16 || float_type(options.array));
  if (widens) header.layout.type = ElementType::u16;
  const bool has_bands = pictures_of(header.layout).channels > kMostColorChannels;
  const Bytes fill =
      pixel_of(fill_for(background, header.annotations),
               has_bands ? with_channels(header.layout, 1) : header.layout, header.annotations.encoding);
  const Buffer samples = picture_of(*writer.reduction(), header.layout, widens ? 257 : 1, fill, threads).data;
  const DecoderOpener open = [header, metadata, samples] {
    return std::make_unique<CombinedDecoder>(header, metadata, samples);
  };
  return {.path = first.path,
          .held = std::make_shared<const Held>(Held{.content = InputFile(Buffer()), .picture = open})};
}

}  // namespace warpline
