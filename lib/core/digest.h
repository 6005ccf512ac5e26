#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string_view>

#include "core/buffer.h"

struct XXH3_state_s;

namespace warpline {

/// XXH3-64.
std::uint64_t hash_of(std::string_view text);

/// XXH3-128, which tells contents apart but does not resist forgery.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;
};

Digest digest_of(ByteView bytes);

/// Gives `digest_of` all the parts in a row.
class Digester {
 public:
  Digester();

  void add(ByteView part);
  Digest digest() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

}  // namespace warpline
