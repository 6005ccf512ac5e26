#include <cstdlib>

#include "tests/support/png_files.h"
#include "tests/support/png_stages.h"

// Checksums would stop nearly every changed file at once, so the input is a form and the blocks of a stream,
// and the rest is made to fit. Whatever the stages take must have the host's pixels.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  if (size < 3) return 0;
  Bytes rows(1 << 16);
  std::size_t count = 0;
  if (libdeflate_deflate_decompress(new_inflater().get(), data + 2, size - 2, rows.data(), rows.size(),
                                    &count) != LIBDEFLATE_SUCCESS)
    count = 4 * size;
  PlainPng form = test::kPngForms.at(data[0] % test::kPngForms.size());
  form.size.width = data[1] + 1;
  form.size.height = static_cast<std::int64_t>(count / (form.row_bytes() + 1));
  if (count == 0 || form.inflated_bytes() != count)
    form = {{std::max<std::int64_t>(count - 1, 1), 1}, 1, 8, false};

  Bytes stream = {0x78, 0x01};
  append(stream, ByteView(data + 2, size - 2));
  append(stream, png_numbers({libdeflate_adler32(1, rows.data(), std::min(count, rows.size()))}));
  const test::OpenFile file = test::opened_png(test::png_file(form, stream, 1000));
  const std::optional<Bytes> pixels = test::png_decoded_in_stages(file);
  if (pixels && pixels != test::decoded_by_host(file)) std::abort();
  return 0;
}
