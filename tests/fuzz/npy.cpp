#include "codecs/npy/npy.h"

#include <sys/mman.h>

#include "tests/fuzz/decoding.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const Descriptor file(::memfd_create("npy", 0));
  if (!file.write({data, size})) std::abort();
  test::decode_twice([&] { return open_npy(InputFile("/proc/self/fd/" + std::to_string(file.get()))); });
  return 0;
}
