#include "codecs/bmp/bmp.h"

#include "tests/fuzz/decoding.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  if (size >= 2 && data[0] == 'B' && data[1] == 'M')
    test::decode_twice([&] { return open_bmp(Buffer::borrow(data, size)); });
  return 0;
}
