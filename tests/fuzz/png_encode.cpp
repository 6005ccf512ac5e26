#include <cstdlib>

#include "tests/support/png_files.h"
#include "tests/support/png_stages.h"

// The input is a form, a width and the pixels. Their stream must be the same however the work is shared, and
// libpng must read them back from it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  if (size < 2) return 0;
  PlainPng form{{data[1] + 1, 0}, data[0] % 4 + 1, data[0] / 4 % 2 == 0 ? 8 : 16, false};
  form.size.height = static_cast<std::int64_t>((size - 2) / form.row_bytes());
  if (form.size.height == 0) return 0;
  const bool is_indexed = data[0] / 8 % 2 == 1;
  const Layout layout =
      image_layout(form.bits == 8 ? ElementType::u8 : ElementType::u16, form.size, form.channels);
  const Bytes samples(data + 2, data + 2 + layout.bytes());
  const Payload picture{layout, Buffer(samples)};
  const Bytes stream = test::png_stream_in_stages(picture, is_indexed);
  if (stream != copy_of(png_stream_of(picture, is_indexed).view()) ||
      test::read_by_libpng(form, test::png_file(form, stream, kMiB)) != samples)
    std::abort();
  return 0;
}
