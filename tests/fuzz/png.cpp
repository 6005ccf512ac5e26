#include "codecs/png/png.h"

#include "codecs/color/color_decoder.h"
#include "tests/fuzz/decoding.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  test::decode_all_frames([&] {
    auto decoder = open_png(Buffer::borrow(data, size));
    decoder->metadata();
    return with_colors(std::move(decoder), Colors::keep, false);
  });
  return 0;
}
