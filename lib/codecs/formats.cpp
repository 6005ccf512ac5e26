#include "codecs/formats.h"

#include <algorithm>
#include <array>

#include "codecs/bmp/bmp_writer.h"
#include "codecs/heif/avif_writer.h"
#include "codecs/jpeg/jpeg_actions.h"
#include "codecs/jpeg/jpeg_writer.h"
#include "codecs/png/apng_writer.h"
#include "codecs/png/png_writer.h"
#include "codecs/tiff/tiff_pages_writer.h"
#include "codecs/tiff/tiff_writer.h"
#include "codecs/webp/webp_animation_writer.h"
#include "codecs/webp/webp_writer.h"
#include "core/text.h"

namespace warpline {
namespace {

using enum FormatFacts::Palettes;

// clang-format off
constexpr std::array<FormatFacts, 7> kWritable = {{
    //                                  alpha  gray   gray+a 16 bit float  ICC    bands  HDR    palettes metadata
    {Format::jpg,  "jpg",  encode_jpeg, false, true,  false, false, false, true,  false, false, none,    65533,   65500},
    {Format::png,  "png",  encode_png,  true,  true,  true,  true,  false, true,  false, true,  any,     1 << 28, kMaxSide,
     open_png_animation},
    {Format::webp, "webp", encode_webp, true,  false, false, false, false, true,  false, false, none,    1 << 28, 16383,
     open_webp_animation},
    {Format::avif, "avif", encode_avif, true,  true,  true,  false, false, true,  false, true,  none,    1 << 28, 16384},
    {Format::tiff, "tiff", encode_tiff, true,  true,  true,  true,  true,  true,  true,  false, opaque,  1 << 28, kMaxSide,
     nullptr, open_tiff_pages},
    {Format::bmp,  "bmp",  encode_bmp,  true,  true,  false, false, false, true,  false, false, opaque,  0,       kMaxSide},
    {Format::npy,  "npy",  nullptr,     true,  true,  true,  true,  true,  false, true,  false, none,    0,       kMaxSide},
}};
// clang-format on

enum Trait : unsigned { kInput = 1, kUncompressed = 2, kMayHoldFloats = 4 };

struct Extension {
  std::string_view text;
  unsigned traits;
  std::optional<Format> names = std::nullopt;
};

constexpr auto kExtensions = std::to_array<Extension>({
    {"jpg", kInput, Format::jpg},
    {"jpeg", kInput, Format::jpg},
    {"jpe", kInput, Format::jpg},
    {"jfif", kInput, Format::jpg},
    {"mpo", kInput},
    {"png", kInput, Format::png},
    {"apng", kInput},
    {"gif", kInput},
    {"bmp", kInput | kUncompressed, Format::bmp},
    {"tga", kInput | kUncompressed},
    {"psd", kInput | kUncompressed},
    {"pbm", kInput | kUncompressed},
    {"pgm", kInput | kUncompressed},
    {"ppm", kInput | kUncompressed},
    {"pnm", kInput | kUncompressed},
    {"pfm", kInput | kUncompressed | kMayHoldFloats},
    {"hdr", kInput | kMayHoldFloats},
    {"npy", kInput | kUncompressed | kMayHoldFloats, Format::npy},
    {"tif", kInput | kMayHoldFloats, Format::tiff},
    {"tiff", kInput | kMayHoldFloats, Format::tiff},
    {"webp", kInput, Format::webp},
    {"hif", kInput},
    {"heic", kInput},
    {"heif", kInput},
    {"avif", kInput, Format::avif},
    {"psb", kInput | kUncompressed},
});

constexpr std::string_view kOtherImageExtensions =
    "arw cr2 cr3 dcm dds dng eps exr fit fits h5 hdf5 ico j2k jp2 jxl mat nef nii npz orf pam pcx qoi raf "
    "rw2 svg xcf";
constexpr std::string_view kDocumentExtensions =
    "7z avi bz2 csv doc docx gz htm html jsonl md mkv mov mp3 mp4 odt parquet pdf pkl ppt pptx ps pt rar "
    "tar tgz tsv txt wav webm xls xlsx xml xz yaml yml zip zst";

bool is_listed(std::string_view extension, std::string_view list) {
  return std::ranges::count(split(list, ' '), lower_case(extension)) > 0;
}

const Extension* find_extension(std::string_view extension) {
  const auto* found = std::ranges::find(kExtensions, lower_case(extension), &Extension::text);
  return found == kExtensions.end() ? nullptr : found;
}

bool has_trait(std::string_view extension, Trait trait) {
  const Extension* known = find_extension(extension);
  return known != nullptr && (known->traits & trait) != 0;
}

}  // namespace

const FormatFacts& facts_of(Format format) {
  return *std::ranges::find(kWritable, format, &FormatFacts::format);
}

std::span<const FormatFacts> writable_formats() {
  return kWritable;
}

std::size_t encoding_bytes(Format format, const Layout& picture, const EncodeOptions& options) {
  const std::size_t bytes = picture.bytes();
  switch (format) {
    case Format::npy:
      return 0;
    case Format::jpg:
      // With several passes, two bytes for each coefficient too.
      return bytes * (options.optimize || options.progressive ? 3 : 1);
    case Format::png:
      // The filtered rows, two bytes for each of theirs while they are searched, and the stream.
      return 4 * bytes;
    case Format::webp:
      // The lossless encoder holds a hash chain, and several lists of matches.
      return bytes * (options.lossless ? 12 : 4);
    case Format::avif:
      // libaom holds several padded frames, and tables for each block.
      return 64 * size_of(picture.type) * static_cast<std::size_t>(pictures_of(picture).pixels()) + 16 * kMiB;
    default:
      return bytes;
  }
}

std::shared_ptr<const EncodeAction> encode_action(Format format, const Layout& picture,
                                                  const EncodeOptions& options) {
  if (format == Format::jpg) return JpegEncodeAction::of(picture, options);
  if (format == Format::png) return PngEncodeAction::of(picture, options);
  return nullptr;
}

Bytes encode_result(Format format, const Payload& result, const EncodeOptions& options) {
  return result.encoded ? encode_action(format, result.layout, options)->finish(result, options)
                        : facts_of(format).encode(result, options);
}

bool is_input_extension(std::string_view extension) {
  return has_trait(extension, kInput);
}

bool is_numbers_extension(std::string_view extension) {
  const std::optional<Format> format = format_named_by(extension);
  return format && facts_of(*format).holds_floats;
}

bool is_table_extension(std::string_view extension) {
  return is_listed(extension, "csv tsv txt npy");
}

bool is_uncompressed_extension(std::string_view extension) {
  return has_trait(extension, kUncompressed);
}

bool may_hold_floats(std::string_view extension) {
  return has_trait(extension, kMayHoldFloats);
}

bool is_data_extension(std::string_view extension) {
  return find_extension(extension) != nullptr || is_listed(extension, kOtherImageExtensions);
}

bool is_document_extension(std::string_view extension) {
  return is_listed(extension, kDocumentExtensions);
}

std::optional<Format> format_named_by(std::string_view extension) {
  const Extension* known = find_extension(extension);
  return known != nullptr ? known->names : std::nullopt;
}

Format default_format_for(std::string_view extension) {
  // AVIF is written with loss and mostly in 8 bits, whatever the input had, so that must be asked for.
  if (format_named_by(extension) == Format::avif) return Format::png;
  return format_named_by(extension).value_or(may_hold_floats(extension) ? Format::tiff : Format::png);
}

}  // namespace warpline
