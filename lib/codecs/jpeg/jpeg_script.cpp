#include "codecs/jpeg/jpeg_script.h"

#include <numeric>

#include "codecs/jpeg/jpeg_damage.h"
#include "codecs/jpeg/jpeg_plain.h"
#include "codecs/numbers.h"

namespace warpline {
namespace {

/// Follows the segments as libjpeg does, and gives up at whatever is unusual.
class ScriptReader {
 public:
  ScriptReader(const jpeg_decompress_struct& jpeg, ByteView file) : jpeg_(jpeg), file_(file) {
    for (auto& component : lowest_bits_) component.fill(kNoBits);
  }

  std::optional<std::vector<JpegScanCoding>> read() {
    const JpegSegments segments = find_jpeg_segments(file_);
    if (!segments.end) return std::nullopt;
    for (std::size_t at = 2; at + 2 < *segments.end;) {
      const std::size_t length = big_endian_at(file_, at + 2, 2);
      if (file_[at] != 0xFF || length < 2 || at + 2 + length > *segments.end) return std::nullopt;
      const std::uint8_t marker = file_[at + 1];
      const ByteView content = file_.subspan(at + 4, length - 2);
      at += 2 + length;
      if (marker != kJpegScanMarker) {
        if (!read_segment(marker, content)) return std::nullopt;
        continue;
      }
      if (scans_.size() == segments.scans.size()) return std::nullopt;
      const JpegScan& scan = segments.scans[scans_.size()];
      if (scan.data.data() != file_.data() + at || find_zeroed_sector(scan) < scan.data.size() ||
          !read_scan(content, file_.subspan(at, scan.data.size() + 2)))
        return std::nullopt;
      at += scan.data.size();
    }
    // libjpeg smooths the blocks of a file that lacks some bits.
    for (int c = 0; c < jpeg_.num_components; ++c) {
      if (std::ranges::count(lowest_bits_.at(c), 0) < DCTSIZE2) return std::nullopt;
    }
    return std::move(scans_);
  }

 private:
  static constexpr int kNoBits = -1;
  static constexpr std::uint8_t kRestartIntervalMarker = 0xDD;

  bool read_segment(std::uint8_t marker, ByteView content) {
    if (marker == kJpegHuffmanMarker) return define_codes(content);
    if (marker == kRestartIntervalMarker) {
      restart_interval_ = static_cast<int>(big_endian_at(content, 0, 2));
      return content.size() == 2;
    }
    // libjpeg has judged all that comes before the first scan. The other markers have no length, or pad.
    const bool has_length = marker >= 0xC0 && marker < 0xFF && (marker < JPEG_RST0 || marker > JPEG_EOI);
    return scans_.empty() ? has_length : marker == JPEG_COM;
  }

  bool define_codes(ByteView rest) {
    constexpr std::size_t kCounts = 16;
    while (rest.size() > kCounts) {
      const std::size_t size = std::accumulate(&rest[1], &rest[1] + kCounts, kCounts);
      if (rest[0] / 16 > 1 || rest[0] % 16 >= NUM_HUFF_TBLS || size > kCounts + 256 || size >= rest.size())
        return false;
      (rest[0] / 16 == 0 ? dc_codes_ : ac_codes_).at(rest[0] % 16) = rest.subspan(1, size);
      rest = rest.subspan(1 + size);
    }
    return rest.empty();
  }

  bool read_scan(ByteView header, ByteView data) {
    if (header.size() < 6 || header.size() != 2 * std::size_t{header[0]} + 4) return false;
    const ByteView band = header.last(3);
    const int high_shift = band[2] / 16;
    JpegScanCoding scan{data, 0, band[0], band[1], band[2] % 16, high_shift != 0, restart_interval_};
    if (!is_valid_band(scan, high_shift, header[0])) return false;
    int c = 0;
    for (std::size_t at = 1; at + 3 < header.size(); at += 2, ++c) {
      while (c < jpeg_.num_components && jpeg_.comp_info[c].component_id != header[at]) ++c;
      if (c == jpeg_.num_components) return false;
      scan.components |= 1 << c;
      for (int& lowest : std::span(lowest_bits_.at(c)).subspan(scan.first, scan.last - scan.first + 1)) {
        if (std::exchange(lowest, scan.shift) != (scan.refines ? high_shift : kNoBits)) return false;
      }
      const bool has_dc_code = scan.first == 0 && !scan.refines;
      if (lowest_bits_.at(c)[0] == kNoBits ||
          (has_dc_code && !pick_code(dc_codes_, header[at + 1] / 16, 15, scan.dc_codes.at(c))) ||
          (scan.last > 0 && !pick_code(ac_codes_, header[at + 1] % 16, 255, scan.ac_codes.at(c))))
        return false;
    }
    scans_.push_back(scan);
    return true;
  }

  bool is_valid_band(const JpegScanCoding& scan, int high_shift, int components) const {
    constexpr int kGreatestShift = 13;
    if (jpeg_.progressive_mode == FALSE)
      return scan.first == 0 && scan.last == DCTSIZE2 - 1 && scan.shift == 0 && !scan.refines;
    if (scan.shift > kGreatestShift || (scan.refines && high_shift != scan.shift + 1)) return false;
    return scan.first == 0 ? scan.last == 0
                           : scan.first <= scan.last && scan.last < DCTSIZE2 && components == 1;
  }

  static bool pick_code(std::span<const ByteView> codes, std::size_t number, int greatest_symbol,
                        ByteView& code) {
    if (number >= codes.size() || codes[number].empty()) return false;
    code = codes[number];
    return is_valid_jpeg_code(code.first(16), code.subspan(16), greatest_symbol);
  }

  const jpeg_decompress_struct& jpeg_;
  ByteView file_;
  std::array<ByteView, NUM_HUFF_TBLS> dc_codes_;
  std::array<ByteView, NUM_HUFF_TBLS> ac_codes_;
  int restart_interval_ = 0;
  /// This is the lowest bit that the scans so far have given, of each coefficient of each component.
  std::array<std::array<int, DCTSIZE2>, 3> lowest_bits_{};
  std::vector<JpegScanCoding> scans_;
};

}  // namespace

std::optional<std::vector<JpegScanCoding>> read_jpeg_script(const jpeg_decompress_struct& jpeg,
                                                            ByteView file) {
  // A scan names its components, so their names must differ.
  const auto name = [&](int c) { return jpeg.comp_info[c].component_id; };
  if (jpeg.num_components > 1 && (name(0) == name(1) || name(0) == name(2) || name(1) == name(2)))
    return std::nullopt;
  return ScriptReader(jpeg, file).read();
}

}  // namespace warpline
