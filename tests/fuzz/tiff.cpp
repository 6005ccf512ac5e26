#include "codecs/tiff/tiff.h"

#include "tests/fuzz/decoding.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  test::decode_twice([&] { return open_tiff(Buffer::borrow(data, size)); });
  return 0;
}
