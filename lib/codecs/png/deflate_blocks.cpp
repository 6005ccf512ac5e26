#include "codecs/png/deflate_blocks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <queue>

#include "core/byte_order.h"

namespace warpline {
namespace {

constexpr int kEndOfBlock = 256;

/// A symbol, and the bits that follow its code.
struct Symbol {
  unsigned number;
  unsigned extra = 0;
  unsigned extra_count = 0;
};

/// Lengths and distances are both coded by their size in bits, and `kept` bits after the first.
Symbol graded(unsigned offset, unsigned kept) {
  const unsigned count = std::bit_width(offset | 1U << kept) - (kept + 1);
  return {(count << kept) + (offset >> count), offset & ((1U << count) - 1), count};
}

// Bytes and copies alternate beyond prediction, so the loops over tokens have no branches. A token's kind is
// its byte, or its length counted on from 256.

constexpr unsigned kKinds = 512;

unsigned is_copy(DeflateToken token) {
  return token.distance != 0 ? 1 : 0;
}

unsigned kind_of(DeflateToken token) {
  return token.value + is_copy(token) * (256 - 3);
}

Symbol first_symbol(unsigned kind) {
  if (kind < 256) return {kind};
  if (kind == kKinds - 1) return {285};
  Symbol symbol = graded(kind - 256, 2);
  symbol.number += kEndOfBlock + 1;
  return symbol;
}

/// Symbol 0 for a byte.
Symbol distance_symbol(DeflateToken token) {
  return graded(token.distance - is_copy(token), 1);
}

struct Bits {
  std::uint64_t value;
  unsigned count;
};

using Counts = std::vector<std::uint32_t>;

/// Returns each symbol's depth in Huffman's tree, and 0 for one that does not occur.
std::vector<unsigned> depths_of(const Counts& counts) {
  using Node = std::pair<std::uint32_t, std::size_t>;
  std::priority_queue<Node, std::vector<Node>, std::greater<>> roots;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] > 0) roots.emplace(counts[symbol], symbol);
  }
  std::vector<std::size_t> parents(counts.size());
  for (; roots.size() > 1; parents.push_back(0)) {
    Node joined{0, parents.size()};
    for (int child = 0; child < 2; ++child, roots.pop()) {
      joined.first += roots.top().first;
      parents[roots.top().second] = joined.second;
    }
    roots.push(joined);
  }
  std::vector<unsigned> depths(parents.size());
  for (std::size_t node = parents.size(); node-- > 0;) {
    if (parents[node] != 0) depths[node] = depths[parents[node]] + 1;
  }
  depths.resize(counts.size());
  return depths;
}

/// The canonical code, with each word's first bit lowest.
struct Code {
  std::vector<unsigned> lengths;
  std::vector<unsigned> words;

  Code(Counts counts, unsigned longest) : words(counts.size()) {
    // Some readers refuse a code of fewer than two words.
    for (int symbol = 0; std::count(counts.begin(), counts.end(), 0) + 2 > std::ssize(counts); ++symbol)
      ++counts[symbol];
    for (lengths = depths_of(counts); std::ranges::max(lengths) > longest; lengths = depths_of(counts)) {
      for (std::uint32_t& count : counts) count = (count + 1) / 2;
    }
    unsigned next = 0;
    for (unsigned length = 1; length <= longest; ++length, next *= 2) {
      for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
        if (lengths[symbol] != length) continue;
        for (unsigned bit = 0; bit < length; ++bit) words[symbol] = words[symbol] * 2 + (next >> bit & 1U);
        ++next;
      }
    }
  }

  Bits operator()(const Symbol& symbol) const {
    const unsigned length = lengths[symbol.number];
    return {words[symbol.number] | symbol.extra << length, length + symbol.extra_count};
  }
};

/// Code lengths as a header lists them, with runs of zeros shortened.
std::vector<Symbol> listed(const std::vector<unsigned>& lengths) {
  std::vector<Symbol> list;
  for (std::size_t at = 0; at < lengths.size();) {
    unsigned zeros = 0;
    while (zeros < 138 && at + zeros < lengths.size() && lengths[at + zeros] == 0) ++zeros;
    list.push_back(zeros >= 11  ? Symbol{18, zeros - 11, 7}
                   : zeros >= 3 ? Symbol{17, zeros - 3, 3}
                                : Symbol{lengths[at]});
    at += zeros >= 3 ? zeros : 1;
  }
  return list;
}

/// Stores a whole word each time, so it needs 8 bytes of room beyond the bits.
struct BitWriter {
  std::uint8_t* out;
  std::uint64_t bits;
  unsigned count;

  void put(std::uint64_t value, unsigned width) {
    bits |= value << count;
    count += width;
    std::memcpy(out, &bits, sizeof(bits));
    out += count / 8;
    bits >>= count / 8 * 8;
    count %= 8;
  }

  void put(Bits more) { put(more.value, more.count); }
};

void put_header(BitWriter& writer, const Code& firsts, const Code& distances, bool is_last) {
  constexpr std::array kOrder = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  constexpr int kOwnCodes = 2;
  std::vector<unsigned> lengths = firsts.lengths;
  lengths.insert(lengths.end(), distances.lengths.begin(), distances.lengths.end());
  const std::vector<Symbol> list = listed(lengths);
  Counts counts(kOrder.size());
  for (const Symbol& symbol : list) ++counts[symbol.number];
  const Code code(counts, 7);

  writer.put(is_last ? 1 : 0, 1);
  writer.put(kOwnCodes, 2);
  writer.put(firsts.lengths.size() - 257, 5);
  writer.put(distances.lengths.size() - 1, 5);
  writer.put(kOrder.size() - 4, 4);
  for (const int symbol : kOrder) writer.put(code.lengths[symbol], 3);
  for (const Symbol& symbol : list) writer.put(code(symbol));
}

}  // namespace

void DeflateBlocks::write(std::span<const DeflateToken> tokens, bool is_last) {
  constexpr std::size_t kMostTokenBytes = 6;
  constexpr std::size_t kMostOtherBytes = 512;
  Counts kind_counts(kKinds);
  Counts distance_counts(30);
  for (const DeflateToken token : tokens) {
    ++kind_counts[kind_of(token)];
    distance_counts[distance_symbol(token).number] += is_copy(token);
  }
  Counts first_counts(286);
  ++first_counts[kEndOfBlock];
  for (unsigned kind = 0; kind < kKinds; ++kind) first_counts[first_symbol(kind).number] += kind_counts[kind];
  const Code firsts(first_counts, 15);
  const Code distances(distance_counts, 15);
  std::array<Bits, kKinds> kinds{};
  for (unsigned kind = 0; kind < kKinds; ++kind) kinds[kind] = firsts(first_symbol(kind));

  const std::size_t start = stream_.size();
  stream_.resize(start + tokens.size() * kMostTokenBytes + kMostOtherBytes);
  BitWriter writer{&stream_[start], pending_, pending_count_};
  put_header(writer, firsts, distances, is_last);
  for (const DeflateToken token : tokens) {
    const Bits first = kinds[kind_of(token)];
    const Bits distance = distances(distance_symbol(token));
    writer.put(first.value | distance.value * is_copy(token) << first.count,
               first.count + distance.count * is_copy(token));
  }
  writer.put(firsts({kEndOfBlock}));
  if (is_last) writer.put(0, 7);
  stream_.resize(writer.out - stream_.data());
  pending_ = writer.bits;
  pending_count_ = writer.count;
}

}  // namespace warpline
