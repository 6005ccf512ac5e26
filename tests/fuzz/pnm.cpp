#include "codecs/pnm/pnm.h"

#include "tests/fuzz/decoding.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  // Only such files reach it.
  if (size >= 2 && data[0] == 'P' &&
      std::string_view("123456fF").find(static_cast<char>(data[1])) != std::string_view::npos)
    test::decode_twice([&] { return open_pnm(Buffer::borrow(data, size)); });
  return 0;
}
