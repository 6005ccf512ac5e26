#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string_view>

#include "core/buffer.h"

struct XXH3_state_s;

namespace warpline {

/// Returns the 64-bit XXH3 hash of the text.
std::uint64_t hash_of(std::string_view text);

/// A digest is a 128-bit XXH3 hash, which tells contents apart but does not resist forgery.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;
};

Digest digest_of(ByteView bytes);

/// Computes incrementally what `digest_of` would give for all the parts joined together.
class Digester {
 public:
  Digester();

  void add(ByteView part);
  Digest digest() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

}  // namespace warpline
