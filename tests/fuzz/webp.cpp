#include "codecs/webp/webp.h"

#include "tests/fuzz/decoding.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  if (size >= 12) test::decode_all_frames([&] { return open_webp(Buffer::borrow(data, size)); });
  return 0;
}
