#include "codecs/png/png_writer.h"

#include <array>

#include "codecs/metadata/xmp.h"
#include "codecs/png/png_chunk.h"
#include "codecs/png/png_compress.h"
#include "codecs/resolution.h"
#include "codecs/zlib_streams.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

using namespace std::string_view_literals;

void append_palette(Bytes& file, const Palette& palette) {
  Bytes colors;
  Bytes alphas;
  for (const Palette::Entry& entry : palette.entries) {
    append(colors, ByteView(entry).first(3));
    alphas.push_back(entry[3]);
  }
  while (!alphas.empty() && alphas.back() == 255) alphas.pop_back();
  append_chunk(file, "PLTE", {colors});
  if (!alphas.empty()) append_chunk(file, "tRNS", {alphas});
}

void append_resolution(Bytes& file, Resolution resolution) {
  const auto [across, down] = whole_densities(resolution, kMetresPerInch, INT32_MAX);
  Bytes densities = png_numbers({across, down});
  densities.push_back(resolution.has_unit ? 1 : 0);
  append_chunk(file, "pHYs", {densities});
}

Bytes png_file_around(ByteView pixels, const Layout& picture, const EncodeOptions& options) {
  constexpr std::array<std::uint8_t, 4> kColorTypes = {0, 4, 2, 6};
  constexpr std::uint8_t kPaletteType = 3;
  constexpr int kProfileLevel = 2;
  const Pictures shape = pictures_of(picture);
  Bytes file = copy_of(as_bytes(kPngSignature));
  file.reserve(pixels.size() + pixels.size() / 4096 + options.profile.size() + options.exif.size() +
               options.xmp.size() + 2048);
  const Bytes header = png_numbers({shape.width, shape.height});
  const auto bits = static_cast<std::uint8_t>(8 * size_of(picture.type));
  const Annotations& annotations = options.annotations;
  append_chunk(
      file, "IHDR",
      {header, Bytes{bits, annotations.palette ? kPaletteType : kColorTypes[shape.channels - 1], 0, 0, 0}});
  if (options.hdr) append_chunk(file, "cICP", {Bytes{options.hdr->primaries, options.hdr->transfer, 0, 1}});
  if (!options.profile.empty())
    append_chunk(file, "iCCP",
                 {as_bytes("ICC profile\0\0"sv), zlib_stream_of(options.profile, kProfileLevel).view()});
  if (annotations.palette) append_palette(file, *annotations.palette);
  if (annotations.resolution) append_resolution(file, *annotations.resolution);
  if (!options.exif.empty()) append_chunk(file, "eXIf", {options.exif});
  if (!options.xmp.empty())
    append_chunk(file, "iTXt", {as_bytes(kXmpKeyword), as_bytes("\0\0\0\0\0"sv), options.xmp});
  for (std::size_t at = 0; at < pixels.size(); at += kMiB)
    append_chunk(file, "IDAT", {pixels.subspan(at, std::min(kMiB, pixels.size() - at))});
  append_chunk(file, "IEND", {});
  return file;
}

}  // namespace

Bytes encode_png(const Payload& picture, const EncodeOptions& options) {
  const auto compress = options.optimize ? optimised_png_stream_of : png_stream_of;
  return png_file_around(compress(picture, options.annotations.palette != nullptr).view(), picture.layout,
                         options);
}

std::shared_ptr<const PngEncodeAction> PngEncodeAction::of(const Layout& picture,
                                                           const EncodeOptions& options) {
  // The GPU's stages count the bytes in 32 bits.
  constexpr std::size_t kMostBytes = 1024 * kMiB;
  static const auto of_colors = std::make_shared<PngEncodeAction>(false);
  static const auto of_indices = std::make_shared<PngEncodeAction>(true);
  if (options.optimize || picture.bytes() > kMostBytes) return nullptr;
  return options.annotations.palette ? of_indices : of_colors;
}

Bytes PngEncodeAction::finish(const Payload& coded, const EncodeOptions& options) const {
  return png_file_around(coded.data.view(), coded.layout, options);
}

}  // namespace warpline
