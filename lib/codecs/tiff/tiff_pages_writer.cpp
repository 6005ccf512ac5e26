// libtiff compresses and writes on one thread, and goes back to link each directory. So it makes a file of
// each page, and their strips and tags are then joined here.

#include "codecs/tiff/tiff_pages_writer.h"

#include <tiff.h>

#include "codecs/numbers.h"
#include "codecs/tiff/imagej.h"
#include "codecs/tiff/page_groups.h"
#include "codecs/tiff/tiff_tags.h"
#include "codecs/tiff/tiff_writer.h"
#include "core/error.h"

namespace warpline {
namespace {

/// A page as `encode_tiff` has written it, with its strips in a row.
struct EncodedPage {
  explicit EncodedPage(ByteView file) : tags(read_first_directory({file}, is_any_tag)) {
    if (tags.empty())
      fail(ErrorCode::too_large,
           "a page of about 4 GiB or more needs a file of its own; put {{n}} in `name`");
    const TiffEntry& offsets = tags.at(TIFFTAG_STRIPOFFSETS);
    const std::size_t last = offsets.count - 1;
    strips = file.first(std::size_t{offsets.number(last)} + tags.at(TIFFTAG_STRIPBYTECOUNTS).number(last))
                 .subspan(offsets.number(0));
    for (std::size_t i = 0; i <= last; ++i) strip_starts.push_back(offsets.number(i) - offsets.number(0));
  }

  /// Makes the tags say that the strips start at `offset`.
  void move_strips(std::uint64_t offset, bool is_big_tiff) {
    TiffEntry& entry = tags.at(TIFFTAG_STRIPOFFSETS);
    entry.type = is_big_tiff ? TiffEntry::kLong8 : TiffEntry::kLong;
    entry.values.clear();
    for (const std::uint64_t start : strip_starts)
      append_number(entry.values, is_big_tiff ? 8 : 4, std::endian::little, offset + start);
  }

  TiffDirectory tags;
  ByteView strips;
  std::vector<std::uint64_t> strip_starts;
};

/// What of the input's description is true of a result with that type and resolution.
ImagejDescription fitted_description(const Sequence& sequence, ElementType type,
                                     const std::optional<Resolution>& resolution) {
  ImagejDescription description(sequence.imagej);
  const auto erase = [&](std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) description.erase(key);
  };
  // An origin counts pixels, which may have moved.
  erase({"xorigin", "yorigin"});
  // These are the range for display, and the function that calibrates the values.
  if (type != sequence.imagej_type) erase({"min", "max", "cf", "c0", "c1", "c2", "c3", "c4", "vunit"});
  if (description.find("unit") && (!resolution || resolution->has_unit != (description.units_per_inch() > 0)))
    erase({"unit", "yunit", "zunit", "spacing"});
  return description;
}

/// Each directory comes before its strips. But ImageJ reads a stack's pixels as one stretch, so there all the
/// directories wait for the end, at about 2 kB each.
class TiffPagesEncoder final : public SequenceEncoder {
 public:
  TiffPagesEncoder(const Sequence& sequence, std::uint64_t pixel_bytes)
      : sequence_(sequence),
        pixel_bytes_(pixel_bytes),
        is_imagej_(!sequence.imagej.empty() &&
                   ImagejDescription(sequence.imagej).count_of("images") == sequence.count) {
    if (is_imagej_) return;
    // Only the description keeps such pages from being combined or aligned as if they were all alike.
    if (const PageGroups groups = page_groups(sequence); groups.channels > 1 || groups.axes.size() > 1)
      axes_ = groups.axes;
  }

  Bytes encode(const Payload& picture, const EncodeOptions& options) const override {
    if (!is_imagej_ && axes_.empty()) return encode_tiff(picture, options);
    EncodeOptions described = options;
    if (!is_imagej_) {
      const std::string text = tifffile_description(axes_, picture.layout);
      described.description = text;
      return encode_tiff(picture, described);
    }
    std::optional<Resolution>& resolution = described.annotations.resolution;
    const ImagejDescription description = fitted_description(sequence_, picture.layout.type, resolution);
    if (const double units = description.units_per_inch(); units > 0 && resolution)
      resolution = Resolution{resolution->x / units, resolution->y / units, false};
    described.description = description.text();
    return encode_tiff(picture, described);
  }

  void write(ByteView encoded, ByteSink& file) override {
    EncodedPage page(encoded);
    if (written_ == 0) {
      is_big_tiff_ = may_need_big_tiff(page, encoded.size());
      put(file, file_header(is_big_tiff_ ? 16 : 8));
    }
    const bool is_last = ++written_ == sequence_.count;
    if (is_imagej_) return write_stacked(page, is_last, file);
    if (written_ > 1 && !axes_.empty()) page.tags.erase(TIFFTAG_IMAGEDESCRIPTION);
    // The directory's size does not depend on where the strips lie.
    page.move_strips(0, is_big_tiff_);
    page.move_strips(file_bytes_ + directory_of(page.tags, 0, true).size(), is_big_tiff_);
    const std::size_t padded = round_up<std::size_t>(page.strips.size(), 2);
    put(file, directory_of(page.tags, padded, is_last));
    put(file, page.strips);
    put(file, Bytes(padded - page.strips.size()));
  }

 private:
  void write_stacked(EncodedPage& page, bool is_last, ByteSink& file) {
    if (written_ > 1) {
      for (const std::uint32_t tag : {TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_ICCPROFILE, TIFFTAG_XMLPACKET})
        page.tags.erase(tag);
    }
    page.move_strips(file_bytes_, is_big_tiff_);
    put(file, page.strips);
    waiting_.push_back(std::move(page.tags));
    if (!is_last) return;
    put(file, Bytes(file_bytes_ % 2));
    const std::uint64_t first = file_bytes_;
    for (const TiffDirectory& tags : waiting_) put(file, directory_of(tags, 0, &tags == &waiting_.back()));
    file.rewrite_start(file_header(first));
  }

  bool may_need_big_tiff(const EncodedPage& first, std::size_t first_bytes) const {
    // LZW can make noise half as large again.
    const bool is_lzw = first.tags.at(TIFFTAG_COMPRESSION).number(0) == COMPRESSION_LZW;
    const std::uint64_t tag_bytes = first_bytes - first.strips.size() + 256;
    return pixel_bytes_ + pixel_bytes_ / (is_lzw ? 2 : 512) + sequence_.count * tag_bytes > UINT32_MAX;
  }

  Bytes file_header(std::uint64_t first_directory) const {
    Bytes header = is_big_tiff_ ? Bytes{'I', 'I', 43, 0, 8, 0, 0, 0} : Bytes{'I', 'I', 42, 0};
    append_number(header, header.size(), std::endian::little, first_directory);
    return header;
  }

  /// The bytes of a directory that comes next in the file, and is `gap` bytes ahead of the following one.
  Bytes directory_of(const TiffDirectory& tags, std::size_t gap, bool is_last) const {
    Bytes block;
    const std::size_t link = append_directory(block, tags, {file_bytes_, is_big_tiff_}).second;
    block.resize(round_up<std::size_t>(block.size(), 2));
    if (!is_last)
      write_number(block, link, is_big_tiff_ ? 8 : 4, std::endian::little, file_bytes_ + block.size() + gap);
    return block;
  }

  void put(ByteSink& file, ByteView bytes) {
    file_bytes_ += bytes.size();
    if (!is_big_tiff_ && file_bytes_ > UINT32_MAX)
      fail(ErrorCode::too_large,
           "the pages come to far more than the first one foretold; put {{n}} in `name`");
    if (!bytes.empty()) file.append(bytes);
  }

  Sequence sequence_;
  std::uint64_t pixel_bytes_;
  bool is_imagej_;
  /// These are empty unless they are to be named.
  std::vector<PageAxis> axes_;
  bool is_big_tiff_ = false;
  std::int64_t written_ = 0;
  std::uint64_t file_bytes_ = 0;
  std::vector<TiffDirectory> waiting_;
};

}  // namespace

std::unique_ptr<SequenceEncoder> open_tiff_pages(const Sequence& sequence, std::uint64_t pixel_bytes) {
  return std::make_unique<TiffPagesEncoder>(sequence, pixel_bytes);
}

}  // namespace warpline
