#include "codecs/jpeg/jpeg_jobs.h"

#include <algorithm>

#include "core/layout.h"

namespace warpline {
namespace {

namespace jpeg = math::jpeg;

/// Calls `visit(symbol, word)`, from the shortest word on, until that returns false.
template <typename Visit>
void for_each_word(const JpegCoding::Huffman& code, Visit visit) {
  const std::uint8_t* symbol = code.symbols.data();
  unsigned value = 0;
  for (std::uint16_t bits = 1; bits <= 16; ++bits, value *= 2) {
    for (int i = 0; i < code.counts[bits - 1]; ++i) {
      if (!visit(*symbol++, jpeg::Word{static_cast<std::uint16_t>(value++), bits})) return;
    }
  }
}

/// Returns the code word for a DC difference of 0, or for the end of a block. It has no bits if the code
/// lacks it.
jpeg::Word word_for_zero(const JpegCoding::Huffman& code) {
  jpeg::Word found{};
  for_each_word(code, [&](int symbol, jpeg::Word word) {
    if (symbol == 0) found = word;
    return symbol != 0;
  });
  return found;
}

void plan_flat_cycles(const JpegCoding& coding, jpeg::DecodeJob& job) {
  std::uint64_t cycle = 0;
  int bits = 0;
  for (int place = 0; place < job.cycle; ++place) {
    const JpegCoding::Component& component = coding.components[job.frame.component_at(place)];
    for (const jpeg::Word word : {word_for_zero(component.dc), word_for_zero(component.ac)}) {
      bits += word.bits;
      if (word.bits == 0 || bits > 32) return;
      cycle = cycle << word.bits | word.value;
    }
  }
  while (bits > 0 && job.flat_bits + bits <= 32) {
    job.flat_bits += bits;
    job.flat_blocks += job.cycle;
    job.flat_window |= static_cast<std::uint32_t>(cycle << (32 - job.flat_bits));
  }
}

void copy_code(const JpegCoding::Huffman& source, jpeg::Code& destination) {
  std::ranges::copy(source.counts, destination.counts);
  std::ranges::copy(source.symbols, destination.symbols);
}

}  // namespace

jpeg::Frame jpeg_frame_of(const Layout& picture, const JpegCoding& coding) {
  const Pictures shape = pictures_of(picture);
  const auto& [luma, chroma, other_chroma] = coding.components;
  const auto width = static_cast<int>(shape.width);
  const auto height = static_cast<int>(shape.height);
  const int mcus_across = divide_up(width, 8 * luma.across);
  return {width,       height,      static_cast<int>(shape.channels),
          luma.across, luma.down,   chroma.across,
          chroma.down, mcus_across, mcus_across * divide_up(height, 8 * luma.down),
          0,           0,           width,
          height};
}

void copy_jpeg_steps(const JpegCoding& coding, std::uint16_t (&steps)[3][64]) {
  for (std::size_t c = 0; c < coding.components.size(); ++c) {
    for (int i = 0; i < 64; ++i) steps[c][i] = coding.components[c].steps[jpeg::unzigzag(i)];
  }
}

bool is_decodable_in_stages(const Layout& picture, const JpegCoding& coding, std::size_t scan_bytes) {
  // A block takes 2 bits at least, so a file that claims more is refused before it gets memory for them.
  return scan_bytes <= jpeg::kMostScanBytes &&
         4 * scan_bytes >= static_cast<std::size_t>(jpeg_frame_of(picture, coding).blocks());
}

jpeg::DecodeJob decode_job(const JpegDecodeAction& action, const ScratchSource& scratch) {
  const JpegCoding& coding = action.coding();
  const Box& box = action.box();
  jpeg::DecodeJob job{};
  job.frame = jpeg_frame_of(action.whole(), coding);
  job.frame.left = static_cast<int>(box.left);
  job.frame.top = static_cast<int>(box.top);
  job.frame.right = static_cast<int>(box.left + box.size.width);
  job.frame.bottom = static_cast<int>(box.top + box.size.height);
  job.mcus_per_interval = coding.restart_interval > 0 ? coding.restart_interval : job.frame.mcus;
  job.intervals = divide_up(job.frame.mcus, job.mcus_per_interval);
  job.scan_bytes = static_cast<int>(action.scan().size());
  job.end_marker = jpeg::kEndOfImage;
  // Where all components have the same codes, nothing in the bits tells a block's place.
  job.cycle = 1;
  const auto components = static_cast<std::size_t>(job.frame.components);
  for (std::size_t c = 0; c < components; ++c) {
    const JpegCoding::Component& component = coding.components[c];
    if (component.dc != coding.components[0].dc || component.ac != coding.components[0].ac)
      job.cycle = job.frame.blocks_per_mcu();
    copy_code(component.dc, job.codes[2 * c]);
    copy_code(component.ac, job.codes[2 * c + 1]);
  }
  copy_jpeg_steps(coding, job.steps);
  plan_flat_cycles(coding, job);

  const auto blocks = static_cast<std::size_t>(job.frame.blocks());
  place(job.lookups, 2 * components, scratch);
  place(job.chunk_counts, job.chunks(), scratch);
  place(job.words, job.scan_bytes / 4 + 2, scratch);
  place(job.interval_ends, job.intervals, scratch);
  place(job.subsequences, job.most_subsequences(), scratch);
  place(job.stale, std::size_t{2} * job.most_subsequences(), scratch);
  place(job.starts, blocks, scratch);
  place(job.dc_sums, blocks, scratch);
  place(job.planes, 64 * blocks, scratch);
  return job;
}

std::vector<jpeg::EncodeTables> encode_tables(const JpegCoding& coding) {
  const auto list_words = [](const JpegCoding::Huffman& code, jpeg::Word* words) {
    for_each_word(code, [&](int symbol, jpeg::Word word) {
      words[symbol] = word;
      return true;
    });
  };
  std::vector<jpeg::EncodeTables> all;
  for (const JpegCoding::Component& component : coding.components) {
    if (component.steps[0] == 0) break;
    jpeg::EncodeTables& tables = all.emplace_back();
    for (int i = 0; i < 64; ++i) {
      // The transform's results are 8 times too large. The quotient is exact while they stay below 2^21.
      const std::uint32_t divisor = 8U * component.steps[jpeg::unzigzag(i)];
      tables.divisors[i] = {divisor / 2, UINT32_MAX / divisor + 1};
    }
    list_words(component.dc, tables.dc);
    list_words(component.ac, tables.ac);
  }
  return all;
}

jpeg::EncodeJob encode_job(const Layout& picture, const JpegCoding& coding, const ScratchSource& scratch) {
  jpeg::EncodeJob job{};
  job.frame = jpeg_frame_of(picture, coding);
  const auto blocks = static_cast<std::size_t>(job.frame.blocks());
  place(job.planes, 64 * blocks, scratch);
  place(job.coefficients, 64 * blocks, scratch);
  place(job.masks, blocks, scratch);
  place(job.starts, blocks, scratch);
  return job;
}

}  // namespace warpline
