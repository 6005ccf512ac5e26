#pragma once

#include <memory>

#include "codecs/codec.h"
#include "codecs/jpeg/jpeg_coding.h"
#include "graph/codec_action.h"

namespace warpline {

/// Decodes the one scan of a plain JPEG. The device stages may still find it irregular.
class JpegDecodeAction final : public DecodeActionOf<JpegDecodeAction> {
 public:
  /// The result is `box` of the picture `whole`.
  JpegDecodeAction(Buffer file, const JpegCoding& coding, Layout whole, const Box& box)
      : file_(std::move(file)), coding_(coding), whole_(std::move(whole)), box_(box) {}

  std::size_t upload_bytes() const override { return file_.size(); }

  const JpegCoding& coding() const { return coding_; }
  const Layout& whole() const { return whole_; }
  const Box& box() const { return box_; }
  /// Gives the bytes from the start of the coded data to the end of the file.
  ByteView scan() const { return file_.view().subspan(coding_.scan_offset); }

 private:
  Buffer file_;
  JpegCoding coding_;
  Layout whole_;
  Box box_;
};

/// Makes the same files as `encode_jpeg`. The device stages give the bits of the scan alone, and the host
/// stage adds the stuffed bytes and the headers, which are libjpeg's own, from a file of one pixel.
class JpegEncodeAction final : public EncodeActionOf<JpegEncodeAction> {
 public:
  /// Returns null for options that need several passes, since the stages code with the standard tables.
  /// There is one action for each quality, subsampling and number of channels, which all callers share.
  static std::shared_ptr<const JpegEncodeAction> of(const Layout& picture, const EncodeOptions& options);

  /// Only the quality and the subsampling are used.
  JpegEncodeAction(int channels, const EncodeOptions& options);

  Bytes finish(const Payload& coded, const EncodeOptions& options) const override;

  /// A device keeps its tables under this pointer.
  const std::shared_ptr<const JpegCoding>& coding() const { return coding_; }

 private:
  /// These serve any file with no profile and no metadata.
  Bytes bare_headers_;
  std::shared_ptr<const JpegCoding> coding_;
};

}  // namespace warpline
