#include "io/formats.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "io/bmp.h"
#include "io/jpeg.h"
#include "io/png.h"
#include "io/tiff.h"

namespace warpline {
namespace {

// clang-format off
constexpr std::array<FormatFacts, 5> kWritable = {{
    //                                  alpha  gray+a 16 bit float  profile
    {Format::jpg,  "jpg",  encode_jpeg, false, false, false, false, true,  65500},
    {Format::png,  "png",  encode_png,  true,  true,  true,  false, true,  kMaxSide},
    {Format::tiff, "tiff", encode_tiff, true,  true,  true,  true,  true,  kMaxSide},
    {Format::bmp,  "bmp",  encode_bmp,  true,  false, false, false, false, kMaxSide},
    {Format::npy,  "npy",  nullptr,     true,  true,  true,  true,  false, kMaxSide},
}};
// clang-format on

enum Trait : unsigned { kReadable = 1, kUncompressed = 2, kMayHoldFloats = 4 };

struct Extension {
  std::string_view text;
  unsigned traits;
  std::optional<Format> names = std::nullopt;
};

constexpr auto kExtensions = std::to_array<Extension>({
    {"jpg", kReadable, Format::jpg},
    {"jpeg", kReadable, Format::jpg},
    {"jpe", kReadable, Format::jpg},
    {"jfif", kReadable, Format::jpg},
    {"mpo", kReadable},
    {"png", kReadable, Format::png},
    {"apng", kReadable},
    {"gif", kReadable},
    {"bmp", kReadable | kUncompressed, Format::bmp},
    {"tga", kReadable | kUncompressed},
    {"psd", kReadable | kUncompressed},
    {"pbm", kReadable | kUncompressed},
    {"pgm", kReadable | kUncompressed},
    {"ppm", kReadable | kUncompressed},
    {"pnm", kReadable | kUncompressed},
    {"pfm", kReadable | kUncompressed | kMayHoldFloats},
    {"hdr", kReadable | kMayHoldFloats},
    {"npy", kReadable | kUncompressed | kMayHoldFloats, Format::npy},
    {"tif", kMayHoldFloats, Format::tiff},
    {"tiff", kMayHoldFloats, Format::tiff},
    {"webp", 0},
    {"heic", 0},
    {"heif", 0},
    {"avif", 0},
    {"jxl", 0},
});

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

std::vector<std::string> readable_format_names() {
  return {"jpg", "png", "bmp", "gif", "tga", "psd", "hdr", "pnm", "pfm", "npy"};
}

bool is_readable_extension(std::string_view extension) {
  return has_trait(extension, kReadable);
}

bool is_uncompressed_extension(std::string_view extension) {
  return has_trait(extension, kUncompressed);
}

bool may_hold_floats(std::string_view extension) {
  return has_trait(extension, kMayHoldFloats);
}

bool is_data_extension(std::string_view extension) {
  return find_extension(extension) != nullptr;
}

std::optional<Format> format_named_by(std::string_view extension) {
  const Extension* known = find_extension(extension);
  return known != nullptr ? known->names : std::nullopt;
}

Format default_format_for(std::string_view extension) {
  return format_named_by(extension).value_or(may_hold_floats(extension) ? Format::tiff : Format::png);
}

}  // namespace warpline
