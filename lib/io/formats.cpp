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

struct Extension {
  std::string_view text;
  bool readable;
  std::optional<Format> names = std::nullopt;
  bool has_floats = false;
};

constexpr auto kExtensions = std::to_array<Extension>({
    {"jpg", true, Format::jpg},
    {"jpeg", true, Format::jpg},
    {"jpe", true, Format::jpg},
    {"jfif", true, Format::jpg},
    {"mpo", true},
    {"png", true, Format::png},
    {"apng", true},
    {"bmp", true, Format::bmp},
    {"npy", true, Format::npy},
    {"gif", true},
    {"tga", true},
    {"psd", true},
    {"pbm", true},
    {"pgm", true},
    {"ppm", true},
    {"pnm", true},
    {"pfm", true, std::nullopt, true},
    {"hdr", true, std::nullopt, true},
    {"tif", false, Format::tiff},
    {"tiff", false, Format::tiff},
    {"webp", false},
    {"heic", false},
    {"heif", false},
    {"avif", false},
    {"jxl", false},
});

const Extension* find_extension(std::string_view extension) {
  const auto* found = std::ranges::find(kExtensions, lower_case(extension), &Extension::text);
  return found == kExtensions.end() ? nullptr : found;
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
  const Extension* known = find_extension(extension);
  return known != nullptr && known->readable;
}

bool is_data_extension(std::string_view extension) {
  return find_extension(extension) != nullptr;
}

std::optional<Format> format_named_by(std::string_view extension) {
  const Extension* known = find_extension(extension);
  return known != nullptr ? known->names : std::nullopt;
}

Format default_format_for(std::string_view extension) {
  const Extension* known = find_extension(extension);
  if (known == nullptr) return Format::png;
  return known->names.value_or(known->has_floats ? Format::tiff : Format::png);
}

}  // namespace warpline
