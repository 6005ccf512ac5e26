#include "core/digest.h"

#include <xxhash.h>
#ifdef WARPLINE_XXHASH_DISPATCH
// This header gives the same calls and the same hashes, with the widest vectors that the CPU has.
#include <xxh_x86dispatch.h>
#endif

#include <new>

namespace warpline {
namespace {

Digest as_digest(XXH128_hash_t hash) {
  return {hash.high64, hash.low64};
}

}  // namespace

std::uint64_t hash_of(std::string_view text) {
  return XXH3_64bits(text.data(), text.size());
}

Digest digest_of(ByteView bytes) {
  return as_digest(XXH3_128bits(bytes.data(), bytes.size()));
}

Digester::Digester() : state_(XXH3_createState(), XXH3_freeState) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void Digester::add(ByteView part) {
  XXH3_128bits_update(state_.get(), part.data(), part.size());
}

Digest Digester::digest() const {
  return as_digest(XXH3_128bits_digest(state_.get()));
}

}  // namespace warpline
