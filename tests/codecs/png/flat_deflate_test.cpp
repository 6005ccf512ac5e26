#include "codecs/png/flat_deflate.h"

#include <libdeflate.h>

#include <algorithm>
#include <random>

#include "codecs/png/deflate_blocks.h"
#include "codecs/zlib_streams.h"
#include "tests/support/catch.h"

namespace warpline {
namespace {

/// The size of the stream, once libdeflate has read the bytes back from it.
std::size_t checked_size(const Bytes& bytes) {
  const Bytes stream = deflate_flat(bytes);
  Bytes back(bytes.size() + 1);
  std::size_t read = 0;
  std::size_t written = 0;
  REQUIRE(libdeflate_zlib_decompress_ex(new_inflater().get(), stream.data(), stream.size(), back.data(),
                                        back.size(), &read, &written) == LIBDEFLATE_SUCCESS);
  back.resize(written);
  REQUIRE(read == stream.size());
  REQUIRE((back == bytes));
  return stream.size();
}

TEST_CASE("flat deflate keeps any mixture of literals, runs and copies") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const std::size_t size = round < 20 ? round : random() % (round % 10 == 0 ? 400'000 : 3000);
    const unsigned levels = 1 + random() % 256;
    const unsigned longest = 1U << random() % 10;
    Bytes bytes;
    while (bytes.size() < size) {
      bytes.push_back(random() % levels);
      const std::size_t distance = 1 + random() % std::min<std::size_t>(bytes.size(), 1U << random() % 17);
      for (auto left = random() % longest; left > 0; --left) bytes.push_back(bytes[bytes.size() - distance]);
    }
    bytes.resize(size);
    checked_size(bytes);
  }
}

TEST_CASE("flat deflate copies from the end of its window and no farther") {
  std::mt19937 random(2);
  for (const std::size_t period : {32768, 32769}) {
    Bytes bytes(4 * period);
    for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = at < period ? random() : bytes[at - period];
    CHECK((checked_size(bytes) < 3 * period) == (period == 32768));
  }
}

TEST_CASE("flat deflate limits the codes of very uneven counts") {
  // Fibonacci's numbers make Huffman's tree a chain.
  std::vector<DeflateToken> tokens;
  Bytes bytes;
  for (int value = 0, count = 1, next = 2; value < 22; ++value, count = std::exchange(next, count + next)) {
    tokens.insert(tokens.end(), count, {static_cast<std::uint16_t>(value), 0});
    bytes.insert(bytes.end(), count, value);
  }
  Bytes stream;
  DeflateBlocks(stream).write(tokens, true);
  Bytes back(bytes.size());
  REQUIRE(libdeflate_deflate_decompress(new_inflater().get(), stream.data(), stream.size(), back.data(),
                                        back.size(), nullptr) == LIBDEFLATE_SUCCESS);
  CHECK((back == bytes));
}

}  // namespace
}  // namespace warpline
