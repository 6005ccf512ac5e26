#include "codecs/jpeg/jpeg_damage.h"

#include <algorithm>

namespace warpline {
namespace {

/// A run of one byte that is this long is more than codes and a decoder's read-ahead can explain.
constexpr std::size_t kLongRun = 32;

[[noreturn]] void fail_garbled(std::string_view sign) {
  fail(ErrorCode::damaged, "JPEG: the picture's data is garbled: {}", sign);
}

bool is_one_value(ByteView bytes) {
  return std::ranges::adjacent_find(bytes, std::not_equal_to()) == bytes.end();
}

/// The bits between two markers, without the stuffed bytes.
class CodedBits {
 public:
  explicit CodedBits(ByteView coded) {
    // Any number of 0xFF may come before a marker.
    while (!coded.empty() && coded.back() == 0xFF) coded = coded.first(coded.size() - 1);
    bytes_.reserve(coded.size());
    for (std::size_t i = 0; i < coded.size(); ++i) {
      if (i == 0 || coded[i - 1] != 0xFF) bytes_.push_back(coded[i]);
    }
  }

  std::int64_t left() const { return 8 * std::ssize(bytes_) - position_; }
  /// These two are for when bits are left. The byte in hand counts as read.
  ByteView read_bytes() const { return ByteView(bytes_).first(divide_up<std::int64_t>(position_, 8)); }
  ByteView unread_bytes() const { return ByteView(bytes_).subspan(read_bytes().size()); }
  /// Whether the bits up to the next whole byte all equal `bit`.
  bool is_padded_with(bool bit) const {
    const auto count = static_cast<unsigned>(-position_ & 7);
    return peek() >> (16 - count) == (bit ? (1U << count) - 1 : 0);
  }

  /// False if a code is impossible, or the bits run out.
  bool skip_block(const JHUFF_TBL& dc, const JHUFF_TBL& ac) {
    const int size = take_symbol(dc);
    position_ += std::max(size, 0);
    int k = 1;
    for (int symbol = 1; size >= 0 && k < DCTSIZE2; k += symbol / 16 + 1) {
      symbol = take_symbol(ac);
      if (symbol < 0) return false;
      if (symbol == 0) break;
      position_ += symbol % 16;
    }
    return size >= 0 && k <= DCTSIZE2 && left() >= 0;
  }

 private:
  /// The next 16 bits, with zeros beyond the end.
  unsigned peek() const {
    unsigned window = 0;
    for (std::int64_t i = position_ / 8; i < position_ / 8 + 3; ++i)
      window = window << 8U | (i < std::ssize(bytes_) ? bytes_[i] : 0U);
    return window >> (8 - position_ % 8) & 0xFFFFU;
  }

  /// Negative if no code fits.
  int take_symbol(const JHUFF_TBL& table) {
    const unsigned window = peek();
    for (unsigned length = 1, first = 0, index = 0; length <= 16; ++length) {
      const unsigned rank = (window >> (16 - length)) - first;
      if (rank < table.bits[length]) {
        position_ += length;
        return table.huffval[(index + rank) % 256];
      }
      index += table.bits[length];
      first = 2 * (first + table.bits[length]);
    }
    return -1;
  }

  Bytes bytes_;
  std::int64_t position_ = 0;
};

/// Skips one block with the codes of its component. `block` is its number, counted through all the MCUs.
bool skip_block(const jpeg_decompress_struct& jpeg, CodedBits& bits, std::int64_t block) {
  const jpeg_component_info& component = *jpeg.cur_comp_info[jpeg.MCU_membership[block % jpeg.blocks_in_MCU]];
  return bits.skip_block(*jpeg.dc_huff_tbl_ptrs[component.dc_tbl_no],
                         *jpeg.ac_huff_tbl_ptrs[component.ac_tbl_no]);
}

void check_interval(const jpeg_decompress_struct& jpeg, CodedBits bits, std::int64_t mcus,
                    bool forbids_zeros) {
  std::int64_t block = 0;
  for (; block < mcus * jpeg.blocks_in_MCU; ++block) {
    if (!skip_block(jpeg, bits, block)) fail_garbled("it has an impossible code");
  }
  const ByteView read = bits.read_bytes();
  if (forbids_zeros && std::search_n(read.begin(), read.end(), kLongRun, 0) != read.end())
    fail_garbled("a part of it is zeros");
  if (is_one_value(bits.unread_bytes())) return;
  const bool ends_properly = bits.is_padded_with(true) || bits.is_padded_with(false);
  bool goes_on = true;
  while (goes_on && (bits.left() >= 8 || !bits.is_padded_with(true)))
    goes_on = skip_block(jpeg, bits, block++);
  if (goes_on || !ends_properly) fail_garbled("it goes on after the last pixel");
}

}  // namespace

bool is_one_huffman_scan(const jpeg_decompress_struct& jpeg) {
  return jpeg.progressive_mode == FALSE && jpeg.arith_code == FALSE &&
         jpeg.comps_in_scan == jpeg.num_components;
}

std::size_t find_zeroed_sector(const JpegScan& scan) {
  // Any 512 bytes hold such a run that starts at a multiple of its length.
  constexpr std::size_t kRun = 256;
  for (std::size_t at = 0; scan.forbids_zeros && at + kRun <= scan.data.size(); at += kRun) {
    if (scan.data[at] == 0 && is_one_value(scan.data.subspan(at, kRun))) return at;
  }
  return scan.data.size();
}

void check_no_sector_is_zeroed(const std::vector<JpegScan>& scans) {
  for (const JpegScan& scan : scans) {
    const ByteView rest = scan.data.subspan(find_zeroed_sector(scan));
    const auto after = std::ranges::find_if(rest, [](std::uint8_t byte) { return byte != 0; });
    if (after != rest.end() && next_jpeg_marker(rest, 0) != static_cast<std::size_t>(after - rest.begin()))
      fail_garbled("a part of it is zeros");
  }
}

void check_huffman_scan(const jpeg_decompress_struct& jpeg, const JpegScan& scan) {
  std::size_t at = 0;
  for (std::int64_t left = std::int64_t{jpeg.MCUs_per_row} * jpeg.MCU_rows_in_scan; left > 0;) {
    const std::int64_t mcus =
        jpeg.restart_interval == 0 ? left : std::min<std::int64_t>(left, jpeg.restart_interval);
    const std::size_t end = next_jpeg_marker(scan.data, at);
    check_interval(jpeg, CodedBits(scan.data.subspan(at, end - at)), mcus, scan.forbids_zeros);
    at = std::min(end + 2, scan.data.size());
    left -= mcus;
  }
}

void check_stray_bytes(ByteView before, std::size_t count, bool is_trailer) {
  constexpr std::size_t kFewBytes = 4;
  count = std::min(count, before.size());
  if (count <= kFewBytes) return;
  if (!is_trailer && !is_one_value(before.last(count)))
    fail_garbled("it goes on after the last pixel of a scan");
  if (count + kLongRun <= before.size() && is_one_value(before.last(count + kLongRun)))
    fail_garbled("its end is filled with one value");
}

}  // namespace warpline
