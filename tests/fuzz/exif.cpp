#include <cstdlib>

#include "codecs/metadata/exif.h"
#include "codecs/metadata/xmp.h"
#include "codecs/tiff/tiff_tags.h"
#include "core/byte_order.h"

// Any block can be read, patched and copied, and a copy is small and copies to itself.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const ByteView block = without_exif_prefix({data, size});
  further_views(block);
  const auto copy_of_tags = [](ByteView tiff) {
    Bytes exif;
    set_first_directory(exif, read_first_directory({tiff}, is_descriptive_tag));
    return exif;
  };
  const Bytes copy = copy_of_tags(block);
  if (copy_of_tags(copy) != copy || copy.size() > 16 * size + 64) std::abort();

  Metadata metadata{copy_of(block), copy_of(block)};
  reset_exif_orientation(metadata.exif);
  if (exif_orientation(metadata.exif) != 1) std::abort();
  exif_profile(metadata.exif);
  reset_exif_colors(metadata.exif);
  erase_previews(metadata.exif);
  describe_picture(metadata.exif, {640, 70000}, exif_resolution(block));
  reset_xmp_orientation(metadata.xmp);
  remove_stale_xmp(metadata.xmp);
  if (metadata.exif.size() > size || metadata.xmp.size() > size) std::abort();
  return 0;
}
