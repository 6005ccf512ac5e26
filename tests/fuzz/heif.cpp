#include <cstdlib>

#include "codecs/heif/heif_properties.h"

// Any bytes can be read as boxes, and a simplified copy has nothing left to simplify.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const HeifProperties given({data, size});
  const Bytes copy = given.simplified({data, size});
  if (HeifProperties(copy).needs_simplifying()) std::abort();
  return 0;
}
