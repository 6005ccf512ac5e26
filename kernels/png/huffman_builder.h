#pragma once

#include "kernels/png/png_encode_job.h"

namespace warpline::math::png {

/// Makes a canonical Huffman code of limited length. It lies in shared memory, and all members of the team
/// call `build` together.
class HuffmanBuilder {
 public:
  /// The counts must be below 2^22. A symbol that does not occur gets a word of no bits, except that there
  /// are always two words, since some readers refuse a code of fewer.
  template <typename Team>
  WARPLINE_PORTABLE void build(const Team& team, const int* counts, int symbols, int longest,
                               BitString* words) {
    team.for_each(1, [&](int) { list_keys(counts, symbols); });
    team.for_each(used_, [&](int i) {
      const int key = keys_[i];
      int rank = 0;
      for (int other = 0; other < used_; ++other) rank += keys_[other] < key ? 1 : 0;
      sorted_[rank] = static_cast<std::uint16_t>(key % kSymbolUnit);
      weights_[rank] = key / kSymbolUnit;
    });
    team.for_each(1, [&](int) {
      // Halving the counts flattens the tree, and keeps their order.
      while (find_depths() > longest) {
        for (int i = 0; i < used_; ++i) weights_[i] = (weights_[i] + 1) / 2;
      }
      assign_words(symbols, words);
    });
  }

 private:
  static constexpr int kMostSymbols = deflate::kFirstSymbols;
  /// A key is a count times this, plus the symbol.
  static constexpr int kSymbolUnit = 512;

  WARPLINE_PORTABLE void list_keys(const int* counts, int symbols) {
    int used = 0;
    for (int symbol = 0; symbol < symbols; ++symbol) {
      if (counts[symbol] > 0) keys_[used++] = counts[symbol] * kSymbolUnit + symbol;
    }
    for (int symbol = 0; used < 2; ++symbol) {
      if (counts[symbol] == 0) keys_[used++] = kSymbolUnit + symbol;
    }
    used_ = used;
  }

  /// The leaves are sorted, and the inner nodes arise in order, so the two lightest are at the front of one
  /// list or the other. Returns the greatest depth.
  WARPLINE_PORTABLE int find_depths() {
    const int leaves = used_;
    for (int node = leaves, leaf = 0, inner = leaves; node < 2 * leaves - 1; ++node) {
      int weight = 0;
      for (int children = 0; children < 2; ++children) {
        const bool takes_leaf = leaf < leaves && (inner == node || weights_[leaf] <= weights_[inner]);
        const int child = takes_leaf ? leaf++ : inner++;
        weight += weights_[child];
        depths_[child] = static_cast<std::uint16_t>(node);
      }
      weights_[node] = weight;
    }
    depths_[2 * leaves - 2] = 0;
    for (int node = 2 * leaves - 3; node >= 0; --node) depths_[node] = depths_[depths_[node]] + 1;
    return depths_[0];
  }

  WARPLINE_PORTABLE void assign_words(int symbols, BitString* words) {
    for (int symbol = 0; symbol < symbols; ++symbol) words[symbol] = {0, 0};
    // The depths fall along the sorted leaves, so the first word of a length follows all the shorter ones.
    for (int i = used_ - 1, length = 0, word = 0; i >= 0; --i, ++word) {
      if (depths_[i] > length) {
        word <<= depths_[i] - length;
        length = depths_[i];
        next_words_[length] = word;
      }
      words[sorted_[i]] = {0, length};
    }
    for (int symbol = 0; symbol < symbols; ++symbol) {
      if (const int length = words[symbol].count(); length > 0)
        words[symbol] = {reverse_bits(next_words_[length]++, length), length};
    }
  }

  int used_;
  int keys_[kMostSymbols];
  std::uint16_t sorted_[kMostSymbols];
  /// The leaves come first, and then the inner nodes.
  int weights_[2 * kMostSymbols];
  /// A node has its parent here, and later its depth.
  std::uint16_t depths_[2 * kMostSymbols];
  int next_words_[deflate::kLongestWord + 1];
};

}  // namespace warpline::math::png
