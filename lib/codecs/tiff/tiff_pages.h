#pragma once

#include <optional>
#include <vector>

#include "codecs/tiff/imagej.h"
#include "codecs/tiff/libtiff.h"
#include "core/annotations.h"

namespace warpline {

double samples_in_page(const Libtiff& page);

/// Where the pages of a TIFF lie. Thumbnails and masks are no pages.
class TiffPages {
 public:
  /// Walks the file's chain of directories, reading little of each. `first` is at the first page. Throws
  /// InputError for a chain that is cut off or loops.
  TiffPages(const InputFile& file, const Libtiff& first);

  std::int64_t count() const { return count_; }

  /// The arguments with which `Libtiff` opens one page.
  struct Place {
    std::uint64_t directory = 0;
    std::uint64_t shift = 0;
  };
  Place place_of(std::int64_t page) const;

  /// It is empty unless the pages are the stack that it describes.
  const ImagejDescription& imagej() const { return imagej_; }
  /// For an ImageJ stack, this is what `stack_resolution` gives.
  const std::optional<Resolution>& resolution() const { return resolution_; }

 private:
  void walk_chain(const InputFile& file, std::uint64_t first_page);
  void find_contiguous_pages(const InputFile& file, const Libtiff& first, std::int64_t claimed);

  /// The offsets of the directories of the pages after the first.
  std::vector<std::uint64_t> directories_;
  /// If it is set, all pages share the first's directory, and their pixels lie that far apart.
  std::uint64_t stride_ = 0;
  std::int64_t count_ = 1;
  ImagejDescription imagej_;
  std::optional<Resolution> resolution_;
};

}  // namespace warpline
