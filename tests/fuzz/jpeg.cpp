#include <cstdlib>

#include "codecs/jpeg/jpeg_writer.h"
#include "tests/support/jpeg_stages.h"

// Whatever file the stages take must have libjpeg's pixels, and those must be encoded to libjpeg's bytes.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace warpline;
  const test::OpenFile file = test::opened_jpeg(Bytes(data, data + size));
  const std::optional<Bytes> pixels = test::jpeg_decoded_in_stages(file);
  if (!pixels) {
    // The search for damage must be safe on whatever the stages leave.
    if (file.layout.bytes() <= kMiB) test::decoded_by_host(file);
    return 0;
  }
  if (pixels != test::decoded_by_host(file)) std::abort();

  const EncodeOptions options{static_cast<int>(size % 100) + 1, static_cast<Subsampling>(size % 3), {}};
  const Payload picture{file.layout, Buffer(*pixels)};
  if (test::jpeg_encoded_in_stages(picture, options) != encode_jpeg(picture, options)) std::abort();
  return 0;
} catch (const warpline::InputError&) {
  return 0;
}
