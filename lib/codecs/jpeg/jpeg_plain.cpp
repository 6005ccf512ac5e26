#include "codecs/jpeg/jpeg_plain.h"

#include <numeric>
#include <span>

#include "codecs/jpeg/jpeg_damage.h"

namespace warpline {
namespace {

/// What libjpeg-turbo takes for the codes that a file leaves out, as the frames of a video do.
const jpeg_compress_struct& standard_codes() {
  struct Defaults {
    libjpeg::ErrorTrap trap{ErrorCode::too_large};
    libjpeg::Codec<jpeg_compress_struct> jpeg{trap};

    Defaults() {
      trap.guard(jpeg, [&] {
        jpeg_create_compress(&jpeg);
        jpeg.in_color_space = JCS_RGB;
        jpeg_set_defaults(&jpeg);
      });
    }
  };
  static const Defaults defaults;
  return defaults.jpeg;
}

using Tables = std::span<JHUFF_TBL* const>;

bool copy_code(Tables own, Tables standard, int number, int greatest_symbol, JpegCoding::Huffman& code) {
  if (number < 0 || number >= std::ssize(own) || (own[number] == nullptr && standard[number] == nullptr))
    return false;
  const JHUFF_TBL& table = *(own[number] != nullptr ? own : standard)[number];
  std::copy_n(&table.bits[1], code.counts.size(), code.counts.begin());
  const std::size_t symbols = std::accumulate(code.counts.begin(), code.counts.end(), std::size_t{0});
  if (symbols > code.symbols.size()) return false;
  std::copy_n(table.huffval, symbols, code.symbols.begin());
  return is_valid_jpeg_code(code.counts, code.symbols, greatest_symbol);
}

bool copy_component(const jpeg_decompress_struct& jpeg, const jpeg_component_info& info,
                    JpegCoding::Component& component) {
  // The sampling factors of a lone component mean nothing.
  if (jpeg.num_components > 1) {
    component.across = info.h_samp_factor;
    component.down = info.v_samp_factor;
  }
  if (info.quant_tbl_no < 0 || info.quant_tbl_no >= NUM_QUANT_TBLS ||
      jpeg.quant_tbl_ptrs[info.quant_tbl_no] == nullptr)
    return false;
  std::ranges::copy(jpeg.quant_tbl_ptrs[info.quant_tbl_no]->quantval, component.steps.begin());
  return std::ranges::min(component.steps) > 0;
}

bool has_plain_sampling(const JpegCoding& coding) {
  const auto& [luma, blue, red] = coding.components;
  return luma.across <= 2 && luma.down <= 2 && blue.across <= luma.across && blue.down <= luma.down &&
         blue.across == red.across && blue.down == red.down &&
         luma.across * luma.down + 2 * blue.across * blue.down <= D_MAX_BLOCKS_IN_MCU;
}

}  // namespace

bool is_valid_jpeg_code(ByteView counts, ByteView symbols, int greatest_symbol) {
  std::size_t next_word = 0;
  for (std::size_t bits = 1; bits <= counts.size(); ++bits) {
    next_word = 2 * next_word + counts[bits - 1];
    if (next_word >= std::size_t{1} << bits) return false;
  }
  return std::ranges::all_of(symbols, [&](int symbol) { return symbol <= greatest_symbol; });
}

std::optional<JpegCoding> plain_frame(const jpeg_decompress_struct& jpeg) {
  if (jpeg.arith_code != FALSE || jpeg.data_precision != 8 ||
      jpeg.jpeg_color_space != (jpeg.num_components == 1 ? JCS_GRAYSCALE : JCS_YCbCr))
    return std::nullopt;
  JpegCoding coding;
  for (int c = 0; c < jpeg.num_components; ++c) {
    if (!copy_component(jpeg, jpeg.comp_info[c], coding.components.at(c))) return std::nullopt;
  }
  return has_plain_sampling(coding) ? std::optional(coding) : std::nullopt;
}

std::optional<JpegCoding> plain_coding(const jpeg_decompress_struct& jpeg, std::size_t scan_offset) {
  const bool has_whole_blocks = jpeg.Ss == 0 && jpeg.Se == DCTSIZE2 - 1 && jpeg.Ah == 0 && jpeg.Al == 0;
  std::optional<JpegCoding> coding = plain_frame(jpeg);
  if (!coding || !is_one_huffman_scan(jpeg) || !has_whole_blocks) return std::nullopt;
  for (int c = 0; c < jpeg.num_components; ++c) {
    const jpeg_component_info& info = jpeg.comp_info[c];
    JpegCoding::Component& component = coding->components.at(c);
    if (jpeg.cur_comp_info[c] != &info ||
        !copy_code(jpeg.dc_huff_tbl_ptrs, standard_codes().dc_huff_tbl_ptrs, info.dc_tbl_no, 15,
                   component.dc) ||
        !copy_code(jpeg.ac_huff_tbl_ptrs, standard_codes().ac_huff_tbl_ptrs, info.ac_tbl_no, 255,
                   component.ac))
      return std::nullopt;
  }
  coding->restart_interval = static_cast<int>(jpeg.restart_interval);
  coding->scan_offset = scan_offset;
  return coding;
}

}  // namespace warpline
