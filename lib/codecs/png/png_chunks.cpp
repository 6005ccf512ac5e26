#include "codecs/png/png_chunks.h"

#include <array>

#include "codecs/codec.h"
#include "codecs/metadata/xmp.h"
#include "codecs/png/png_chunk.h"
#include "codecs/zlib_streams.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

constexpr std::string_view kEndChunk = "\0\0\0\0IEND\xAE\x42\x60\x82"sv;
constexpr auto kUsedTypes = std::to_array<std::string_view>(
    {"IHDR", "PLTE", "tRNS", "cICP", "iCCP", "sRGB", "gAMA", "cHRM", "pHYs", "eXIf", "acTL", "CgBI"});

/// What follows the first NUL.
ByteView after_text(ByteView bytes) {
  const std::size_t end = as_text(bytes).find('\0');
  return end == std::string_view::npos ? ByteView() : bytes.subspan(end + 1);
}

ByteView skip(ByteView bytes, std::size_t count) {
  return bytes.subspan(std::min(count, bytes.size()));
}

std::optional<Bytes> inflated(ByteView stream, std::string_view what) {
  const Inflater inflater = new_inflater();
  for (std::size_t room = PngChunks::kMostInflatedBytes >> 12U; room <= PngChunks::kMostInflatedBytes;
       room *= 8) {
    Bytes bytes(room);
    std::size_t size = 0;
    const auto result =
        libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), bytes.data(), room, &size);
    if (result == LIBDEFLATE_SUCCESS) return copy_of(ByteView(bytes).first(size));
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
  }
  fail(ErrorCode::too_large, "PNG: its {} takes more than {} MiB", what,
       PngChunks::kMostInflatedBytes / kMiB);
}

}  // namespace

PngChunks::PngChunks(ByteView file) : file_(file) {
  ByteView rest = skip(file, kPngSignature.size());
  while (const std::optional<PngChunk> next = PngChunk::take(rest)) {
    const ByteView chunk = next->whole;
    const std::string_view type = next->type();
    if (type == "IEND") {
      trailer_bytes_ = rest.size();
      break;
    }
    if (type == "IDAT") {
      if (pixels_.empty() || pixels_.back().end() != chunk.begin()) pixels_.push_back(chunk.first(0));
      pixels_.back() = {pixels_.back().data(), pixels_.back().size() + chunk.size()};
    } else if (std::ranges::count(kUsedTypes, type) > 0) {
      firsts_.emplace(type, chunk);
    } else if (const std::string_view text = as_text(next->content());
               type.ends_with("Xt") && text.substr(0, text.find('\0')) == kXmpKeyword) {
      xmp_ = chunk;
    }
  }
  if (firsts_.contains("CgBI"))
    fail(ErrorCode::unsupported, "PNG: Apple's variant for apps (CgBI) is not read");
  if (pixels_.empty() && !trailer_bytes_) fail(ErrorCode::damaged, "PNG: the file ends early");
  if (pixels_.empty() || !firsts_.contains("IHDR"))
    fail(ErrorCode::damaged, "PNG: the header or the pixels are missing");
}

std::optional<ByteView> PngChunks::find(std::string_view type) const {
  const auto found = firsts_.find(type);
  return found == firsts_.end() ? std::nullopt : std::optional(PngChunk{found->second}.content());
}

std::optional<ByteView> PngChunks::find_sound(std::string_view type) const {
  const auto found = firsts_.find(type);
  return found == firsts_.end() ? std::nullopt : std::optional(PngChunk{found->second}.sound_content());
}

std::vector<ByteView> PngChunks::pixel_stream(bool has_palette) const {
  std::vector<ByteView> parts = {file_.first(kPngSignature.size()), firsts_.at("IHDR")};
  // The decoder applies a palette's transparency itself.
  if (const std::string_view type = has_palette ? "PLTE" : "tRNS"; find_sound(type))
    parts.push_back(firsts_.at(type));
  parts.insert(parts.end(), pixels_.begin(), pixels_.end());
  parts.push_back(as_bytes(kEndChunk));
  return parts;
}

std::optional<std::string> PngChunks::end_warning() const {
  if (!trailer_bytes_) return Decoder::missing_end_warning("PNG");
  if (*trailer_bytes_ == 0) return std::nullopt;
  return Decoder::trailer_warning("PNG", *trailer_bytes_);
}

std::optional<Bytes> PngChunks::profile() const {
  const std::optional<ByteView> content = find("iCCP");
  return content ? inflated(skip(after_text(*content), 1), "colour profile") : Bytes();
}

std::optional<Bytes> PngChunks::xmp() const {
  if (xmp_.empty()) return Bytes();
  const ByteView rest = after_text(PngChunk{xmp_}.sound_content());
  if (xmp_[4] == 'z') return inflated(skip(rest, 1), "XMP");
  if (xmp_[4] != 'i') return copy_of(rest);
  // A flag for compression, its method, a language and a translated keyword.
  const ByteView text = after_text(after_text(skip(rest, 2)));
  return !rest.empty() && rest[0] != 0 ? inflated(text, "XMP") : copy_of(text);
}

}  // namespace warpline
