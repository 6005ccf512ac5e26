#include <cstdlib>

#include "tests/support/png_files.h"

// Checksums would stop nearly every changed file at once, so the input is a form, a width and the filtered
// rows. Our reader must take all the files that libpng takes, to the same samples, and no others.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  if (size < 3) return 0;
  PlainPng form = test::kPngForms.at(data[0] % test::kPngForms.size());
  const ByteView rest(data + 2, size - 2);
  form.size.width = data[1] + 1;
  form.size.height = std::max<std::int64_t>(rest.size() / (form.row_bytes() + 1), 1);
  const ByteView rows = rest.first(std::min(rest.size(), form.inflated_bytes()));
  const Bytes file = test::png_file(form, zlib_stream_of(rows, 0).view(), 1000);
  if (test::read_plainly(form, file) != test::read_by_libpng(form, file)) std::abort();
  return 0;
}
