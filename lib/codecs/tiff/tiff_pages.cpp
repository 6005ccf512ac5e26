// libtiff would parse each directory whole to count them, and keeps a table of all that it has seen.

#include "codecs/tiff/tiff_pages.h"

#include <nlohmann/json.hpp>
#include <unordered_set>
#include <utility>

#include "codecs/frame_errors.h"
#include "codecs/numbers.h"
#include "codecs/tiff/tiff_annotations.h"
#include "codecs/tiff/tiff_tags.h"
#include "core/error.h"

namespace warpline {
namespace {

/// Reads the links between the directories of a classic TIFF or a BigTIFF.
class DirectoryChain {
 public:
  explicit DirectoryChain(const InputFile& file) : file_(file) {
    constexpr std::uint64_t kBigTiff = 43;
    order_ = read(0, 1)[0] == 'M' ? std::endian::big : std::endian::little;
    wide_ = number(read(2, 2)) == kBigTiff ? 8 : 4;
  }

  std::uint64_t first() const { return number(read(wide_, wide_)); }

  struct Directory {
    bool is_page = true;
    std::uint64_t next = 0;
    /// MetaMorph's tag UIC2 has an entry for each plane of a stack.
    std::int64_t metamorph_planes = 1;
  };

  Directory at(std::uint64_t offset) const {
    // The tags of a directory's kind are the lowest, and come first in any file that is in order.
    constexpr std::uint64_t kMostLookedAt = 32;
    constexpr std::uint64_t kUic2Tag = 33629;
    const std::size_t count_bytes = wide_ == 8 ? 8 : 2;
    const std::size_t entry_bytes = 4 + 2 * wide_;
    const std::uint64_t count = number(read(offset, count_bytes));
    if (count == 0 || count > UINT16_MAX) fail(ErrorCode::damaged, "TIFF: its directory is broken");
    const Bytes entries = read(offset + count_bytes, std::min(count, kMostLookedAt) * entry_bytes);
    Directory directory;
    for (ByteView entry = entries; !entry.empty(); entry = entry.subspan(entry_bytes)) {
      const std::uint64_t tag = number(entry.first(2));
      const std::uint64_t value =
          number(entry.subspan(4 + wide_, number(entry.subspan(2, 2)) == TiffEntry::kShort ? 2 : 4));
      if ((tag == TIFFTAG_SUBFILETYPE && (value & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0) ||
          (tag == TIFFTAG_OSUBFILETYPE && value == OFILETYPE_REDUCEDIMAGE))
        directory.is_page = false;
      if (tag == kUic2Tag)
        directory.metamorph_planes = static_cast<std::int64_t>(number(entry.subspan(4, wide_)));
    }
    // Some writers end the file without the link after its only directory.
    const std::uint64_t link = offset + count_bytes + count * entry_bytes;
    if (link + wide_ <= file_.size() || offset != first()) directory.next = number(read(link, wide_));
    return directory;
  }

 private:
  Bytes read(std::uint64_t offset, std::size_t count) const {
    if (offset > file_.size() || count > file_.size() - offset)
      fail(ErrorCode::damaged, "TIFF: the file ends early");
    Bytes bytes(count);
    file_.read(offset, bytes);
    return bytes;
  }

  std::uint64_t number(ByteView bytes) const { return wide_number(bytes, order_); }

  const InputFile& file_;
  std::endian order_ = std::endian::little;
  /// The bytes of an offset.
  std::size_t wide_ = 4;
};

/// The pages that tifffile's description claims, if it wrote only the first one's directory.
std::int64_t truncated_pages(const Libtiff& first) {
  const std::string text(first.text(TIFFTAG_IMAGEDESCRIPTION));
  if (!text.starts_with(R"({"shape":)")) return 1;
  const auto description = nlohmann::json::parse(text, nullptr, false);
  if (!description.is_object() || !description.contains("truncated")) return 1;
  double samples = 1;
  for (const nlohmann::json& length : description.at("shape"))
    samples *= length.is_number() ? length.get<double>() : 0;
  const double each = samples_in_page(first);
  return samples > each ? static_cast<std::int64_t>(std::min(samples / each, 1e18)) : 1;
}

}  // namespace

double samples_in_page(const Libtiff& page) {
  return 1.0 * page.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH) *
         page.field<std::uint32_t>(TIFFTAG_IMAGELENGTH) * page.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
}

TiffPages::TiffPages(const InputFile& file, const Libtiff& first) {
  walk_chain(file, TIFFCurrentDirOffset(first.get()));
  const ImagejDescription description(first.text(TIFFTAG_IMAGEDESCRIPTION));
  if (count_ == 1) {
    const std::int64_t claimed =
        std::max({description.count_of("images"), truncated_pages(first),
                  DirectoryChain(file).at(TIFFCurrentDirOffset(first.get())).metamorph_planes});
    if (claimed > 1) find_contiguous_pages(file, first, claimed);
  }
  if (count_ == 1 || count_ != description.count_of("images")) return;
  imagej_ = description;
  resolution_ = stack_resolution(first, description);
}

void TiffPages::walk_chain(const InputFile& file, std::uint64_t first_page) {
  const DirectoryChain chain(file);
  std::unordered_set<std::uint64_t> seen;
  for (std::uint64_t offset = chain.first(); offset != 0;) {
    naming_frame("page", count_, [&] {
      if (!seen.insert(offset).second)
        fail(ErrorCode::damaged, "TIFF: the chain of directories leads back into itself");
      const DirectoryChain::Directory directory = chain.at(offset);
      if (directory.is_page && offset != first_page) directories_.push_back(offset);
      offset = directory.next;
    });
    count_ = 1 + std::ssize(directories_);
  }
}

// ImageJ writes a stack of over 4 GiB with one directory, and all pixels in a row. MetaMorph always does, and
// tifffile on request.
void TiffPages::find_contiguous_pages(const InputFile& file, const Libtiff& first, std::int64_t claimed) {
  TIFF* tiff = first.get();
  if (first.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE || TIFFIsTiled(tiff) != 0) return;
  const std::uint64_t start = TIFFGetStrileOffset(tiff, 0);
  const std::uint64_t stride = first.bytes_in_strips();
  const std::uint64_t directory = TIFFCurrentDirOffset(tiff);
  const std::uint64_t end = directory > start ? directory : file.size();
  if (stride == 0 || start > end) return;
  if (const std::uint64_t whole = (end - start) / stride; std::cmp_less(whole, claimed)) {
    // Other programs copy the description along with a single page. Such a file has no pixels after that
    // page.
    if (directory > start || end - start <= round_up<std::uint64_t>(stride, 16)) return;
    fail(ErrorCode::damaged, "page {}: TIFF: the file ends early, where it should have {} pages", whole,
         claimed);
  }
  stride_ = stride;
  count_ = claimed;
}

TiffPages::Place TiffPages::place_of(std::int64_t page) const {
  return page == 0 || stride_ > 0 ? Place{0, page * stride_} : Place{directories_.at(page - 1)};
}

}  // namespace warpline
