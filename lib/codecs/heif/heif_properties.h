#pragma once

#include <vector>

#include "codecs/heif/ycbcr.h"
#include "core/buffer.h"

namespace warpline {

/// What a HEIF file's boxes say of its primary picture that libheif 1.15 does not tell (ISO/IEC 23008-12).
struct HeifProperties {
  /// Reads what it can, and leaves the verdict on a broken file to libheif.
  explicit HeifProperties(ByteView file);

  /// A copy of that same `file` that leaves to the caller what libheif would do otherwise than Pillow.
  ///
  /// No picture in it is turned or mirrored. libheif does that only for 8 bits, and loses an alpha plane that
  /// is not turned as the colours are.
  ///
  /// A `subsampled` picture names the identity matrix and the full range, so that its green, blue and red are
  /// the coded Y, Cb and Cr. libheif 1.15 gives those in no other way: it makes its YCbCr from clamped RGB.
  Bytes simplified(ByteView file) const;
  bool needs_simplifying() const { return !turns.empty() || subsampled; }

  /// The upright picture is the decoded one with its axes exchanged, and then mirrored along either.
  bool is_transposed = false;
  bool flips_across = false;
  bool flips_down = false;
  bool is_gray = false;
  /// Its decoder is configured for more than 8 bits. libheif asks only a `pixi` box, which may be missing.
  bool is_deep = false;
  /// The data of one of its coded pictures ends in zeros, where HEVC and AV1 put a stop bit.
  bool has_lost_tail = false;
  /// The frames of the longest track beside its primary picture, or 1 if it has none. A track that does not
  /// count its frames is taken to have 2.
  std::int64_t frames = 1;
  /// The entries, within the file, that give any of its pictures an `irot` or an `imir` box.
  std::vector<ByteView> turns;
  /// It is set for one AV1 picture with subsampled chroma, whose `nclx` box names a known matrix. HEVC is
  /// left to libheif, which is also what Pillow's plugin and libvips read it with.
  std::optional<YcbcrCoding> subsampled;
  /// Where that is set, the bytes within the file that name the matrix and the range.
  ByteView matrix_and_range;
};

}  // namespace warpline
