#include "codecs/gif/gif.h"

#include "tests/fuzz/decoding.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  test::decode_all_frames([&] { return open_gif(Buffer::borrow(data, size)); });
  return 0;
}
