#pragma once

#include <libdeflate.h>

#include <memory>

#include "core/buffer.h"

namespace warpline {

using Inflater = std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>;

inline Inflater new_inflater() {
  Inflater inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  return inflater;
}

inline Buffer zlib_stream_of(ByteView bytes, int level) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const Buffer room = heap().allocate(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()));
  return room.part(
      0, libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), room.data(), room.size()));
}

}  // namespace warpline
