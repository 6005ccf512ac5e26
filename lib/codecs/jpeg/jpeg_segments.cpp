#include "codecs/jpeg/jpeg_segments.h"

#include <array>
#include <numeric>

#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

enum Marker : std::uint8_t { kConditioning = 0xCC, kEnd = 0xD9, kComment = 0xFE };

bool is_restart(std::uint8_t code) {
  return code >= 0xD0 && code <= 0xD7;
}

/// Tables, a further scan, the number of lines, the restart interval, application data or a comment.
bool may_follow_a_scan(std::uint8_t code) {
  return code == kJpegHuffmanMarker || code == kConditioning || (code >= kJpegScanMarker && code <= 0xDD) ||
         (code >= 0xE0 && code <= 0xEF) || code == kComment;
}

/// The first symbol of each AC table, which has the code that is all zeros.
class FirstSymbols {
 public:
  void define(ByteView tables) {
    constexpr std::size_t kHeadBytes = 17;
    while (tables.size() > kHeadBytes) {
      if (tables[0] / 16 == 1) symbols_[tables[0] % 4] = tables[kHeadBytes];
      tables = tables.subspan(
          std::min(std::accumulate(&tables[1], &tables[kHeadBytes], kHeadBytes), tables.size()));
    }
  }

  /// See JpegScan. The first component speaks for all.
  bool forbid_zeros(ByteView scan_header) const {
    return scan_header.size() >= 6 && scan_header[scan_header.size() - 2] > 0 &&
           symbols_[scan_header[2] % 4] % 16 != 0;
  }

 private:
  /// The standard tables of luma and chroma stand in for missing ones.
  std::array<std::uint8_t, 4> symbols_ = {1, 0, 0, 0};
};

JpegSegments walk(ByteView file, bool stops_at_scan) {
  JpegSegments found;
  FirstSymbols symbols;
  std::size_t count = 0;
  for (std::size_t at = next_jpeg_marker(file, 2); at < file.size(); at = next_jpeg_marker(file, at)) {
    const std::uint8_t code = file[at + 1];
    at += 2;
    if (code == kEnd) {
      found.end = at;
      break;
    }
    if (++count > kMostJpegSegments)
      fail(ErrorCode::too_large, "JPEG: the file has more than {} marker segments", kMostJpegSegments);
    if (is_restart(code) || code == 0x01) continue;
    const std::size_t length = read_number(file, at, 2, std::endian::big).value_or(2);
    if (length > file.size() - at || (!found.scans.empty() && !may_follow_a_scan(code))) break;
    const ByteView content = file.subspan(at, length).subspan(std::min<std::size_t>(2, length));
    at += length;
    if (code == kJpegHuffmanMarker) symbols.define(content);
    if (code != kJpegScanMarker) continue;
    if (found.scans.size() == kMostJpegScans)
      fail(ErrorCode::too_large, "JPEG: the file has more than {} scans", kMostJpegScans);
    std::size_t end = stops_at_scan ? file.size() : next_jpeg_marker(file, at);
    while (end < file.size() && is_restart(file[end + 1])) end = next_jpeg_marker(file, end + 2);
    found.scans.push_back({file.subspan(at, end - at), symbols.forbid_zeros(content)});
    at = end;
  }
  return found;
}

}  // namespace

std::size_t next_jpeg_marker(ByteView bytes, std::size_t at) {
  for (; (at = as_text(bytes).find('\xFF', at)) < bytes.size() - 1; ++at) {
    if (bytes[at + 1] != 0 && bytes[at + 1] != 0xFF) return at;
  }
  return bytes.size();
}

JpegScan find_first_jpeg_scan(ByteView file) {
  const JpegSegments found = walk(file, true);
  return found.scans.empty() ? JpegScan() : found.scans.front();
}

JpegSegments find_jpeg_segments(ByteView file) {
  return walk(file, false);
}

}  // namespace warpline
