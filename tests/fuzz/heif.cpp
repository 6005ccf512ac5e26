#include <cstdlib>

#include "codecs/heif/heif_properties.h"

// Any bytes can be read as boxes, and a copy without turns has none.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const HeifProperties given({data, size});
  const Bytes copy = given.without_turns({data, size});
  if (!HeifProperties(copy).turns.empty()) std::abort();
  return 0;
}
