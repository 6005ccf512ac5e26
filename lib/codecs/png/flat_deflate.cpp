#include "codecs/png/flat_deflate.h"

#include <libdeflate.h>

#include <bit>
#include <cstring>

#include "codecs/png/deflate_blocks.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

template <typename Word>
Word word_at(const std::uint8_t* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

/// Greedy matches from a short chain of hashes. Of a long match only the end is indexed.
class MatchFinder {
 public:
  explicit MatchFinder(ByteView bytes) : bytes_(bytes) {}

  /// What stands for the bytes from `at`, which must follow those of the last call.
  DeflateToken next(std::size_t at) {
    const std::size_t left = bytes_.size() - at;
    if (left < DeflateToken::kLongest + sizeof(std::uint64_t)) return run_or_literal(at, left);
    DeflateToken best{kShortest - 1, 0};
    const auto consider = [&](std::uint32_t distance) {
      const std::uint16_t length = common_length(at, distance);
      if (length > best.value) best = {length, static_cast<std::uint16_t>(distance)};
    };
    if (at > 0) consider(1);
    std::uint32_t distance = insert(at);
    for (int tries = kTries; tries > 0 && best.value < DeflateToken::kLongest; --tries) {
      if (distance == 0 || distance > std::min(at, DeflateToken::kFarthest)) break;
      consider(distance);
      distance += earlier_[(at - distance) % DeflateToken::kFarthest];
    }
    if (best.distance == 0) return {bytes_[at], 0};
    for (int i = std::max(1, best.value - kIndexed); i < best.value; ++i) insert(at + i);
    return best;
  }

 private:
  static constexpr int kShortest = 4;
  static constexpr int kTries = 3;
  static constexpr int kIndexed = 12;
  static constexpr int kHashedBytes = 6;
  static constexpr int kHashBits = 14;

  /// The distance to the last place with the same hash. Places wrap round, and a match is always checked.
  std::uint32_t insert(std::size_t at) {
    const std::uint64_t key = word_at<std::uint64_t>(&bytes_[at]) << (64 - 8 * kHashedBytes);
    std::uint16_t& latest = latest_[key * 0x9E3779B185EBCA87U >> (64 - kHashBits)];
    const auto distance = static_cast<std::uint16_t>(at - latest);
    latest = static_cast<std::uint16_t>(at);
    earlier_[at % DeflateToken::kFarthest] = distance;
    return distance;
  }

  std::uint16_t common_length(std::size_t at, std::size_t distance) const {
    const std::uint8_t* here = &bytes_[at];
    int length = 0;
    for (; length < DeflateToken::kLongest; length += sizeof(std::uint64_t)) {
      const std::uint64_t difference =
          word_at<std::uint64_t>(here + length) ^ word_at<std::uint64_t>(here + length - distance);
      if (difference == 0) continue;
      length += std::countr_zero(difference) / 8;
      break;
    }
    return std::min(length, DeflateToken::kLongest);
  }

  /// Chooses a token near the end of the data, where whole words cannot be read.
  DeflateToken run_or_literal(std::size_t at, std::size_t left) const {
    const std::size_t most = at == 0 ? 0 : std::min<std::size_t>(left, DeflateToken::kLongest);
    std::uint16_t length = 0;
    while (length < most && bytes_[at + length] == bytes_[at - 1]) ++length;
    return length >= kShortest ? DeflateToken{length, 1} : DeflateToken{bytes_[at], 0};
  }

  ByteView bytes_;
  std::vector<std::uint16_t> latest_ = std::vector<std::uint16_t>(1U << kHashBits);
  std::vector<std::uint16_t> earlier_ = std::vector<std::uint16_t>(DeflateToken::kFarthest);
};

}  // namespace

bool is_flat(ByteView bytes) {
  // A prime, so that the samples do not stay in some columns.
  constexpr std::size_t kStep = 251;
  constexpr std::size_t kLeastBytes = 1 << 16;
  std::size_t zeros = 0;
  for (std::size_t at = 0; at + kStep <= bytes.size(); at += kStep)
    zeros += word_at<std::uint32_t>(&bytes[at]) == 0 ? 1 : 0;
  return bytes.size() >= kLeastBytes && 2 * zeros * kStep > bytes.size();
}

Bytes deflate_flat(ByteView bytes) {
  constexpr std::size_t kTokensInBlock = 1 << 15;
  Bytes stream = {0x78, 0x5E};
  DeflateBlocks blocks(stream);
  MatchFinder finder(bytes);
  std::vector<DeflateToken> tokens;
  for (std::size_t at = 0; at < bytes.size();) {
    if (tokens.size() == kTokensInBlock) {
      blocks.write(tokens, false);
      tokens.clear();
    }
    const DeflateToken token = tokens.emplace_back(finder.next(at));
    at += token.distance == 0 ? 1 : token.value;
  }
  blocks.write(tokens, true);
  stream.resize(stream.size() + 4);
  write_number(stream, stream.size() - 4, 4, std::endian::big,
               libdeflate_adler32(1, bytes.data(), bytes.size()));
  return stream;
}

}  // namespace warpline
