#include "codecs/tiff/tiff.h"

#include "tests/fuzz/decoding.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  test::decode_all_frames([&] {
    const Buffer file = Buffer::borrow(data, size);
    auto decoder = size % 2 == 0 ? open_tiff(file) : stream_tiff(InputFile(file));
    decoder->metadata();
    return decoder;
  });
  return 0;
}
