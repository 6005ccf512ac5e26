#pragma once

#include <cstring>

#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {

/// A frame between a SequenceEncoder's `encode` and its `write`: the file of a still picture, and its time.
struct TimedFile {
  static Bytes pack(Bytes file, double milliseconds) {
    append(file, bytes_of(std::span<const double>(&milliseconds, 1)));
    return file;
  }

  explicit TimedFile(ByteView packed) : bytes(packed.first(packed.size() - sizeof milliseconds)) {
    std::memcpy(&milliseconds, &packed[bytes.size()], sizeof milliseconds);
  }

  ByteView bytes;
  double milliseconds = 0;
};

[[noreturn]] inline void fail_unlike_frame(std::int64_t number) {
  fail(ErrorCode::mismatch,
       "frame {} comes out in another size or type than the first, so they make no animation; put {{n}} in "
       "`name` for a file each",
       number);
}

}  // namespace warpline
