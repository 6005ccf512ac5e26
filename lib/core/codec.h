#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "core/layout.h"
#include "warpline/batch.h"

namespace warpline {

/// What the channels of a picture mean.
enum class ColorModel {
  /// Gray or RGB, with or without alpha.
  light,
  /// Amounts of cyan, magenta, yellow and black.
  inks,
  /// CIELAB, as ICC version 4 encodes it, with or without alpha.
  lab,
};

/// What a file says of itself before its pixels.
struct Header {
  /// As stored, before orientation.
  Layout layout;
  /// EXIF's, 1 to 8.
  int orientation = 1;
  /// The ICC profile of the decoded pixels, or nothing.
  Bytes profile;
  ColorModel model = ColorModel::light;
  /// If set, a math::ColorTables that the decoded pixels are yet to go through, on whichever device has them.
  std::shared_ptr<const Bytes> color_tables;
};

/// What `--metadata keep` carries. Either may be empty.
struct Metadata {
  /// In TIFF's layout, with no prefix.
  Bytes exif;
  Bytes xmp;
};

/// A stretch along the first axis. An array with no axes has one row.
struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = 1;
};

inline RowRange all_rows(const Layout& layout) {
  return {0, layout.shape.empty() ? 1 : layout.shape.front()};
}

inline Layout with_rows(Layout layout, RowRange rows) {
  if (!layout.shape.empty()) layout.shape.front() = rows.count;
  return layout;
}

/// One file whose header has been read. Everything here throws InputError for a bad file.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  const Header& header() const { return header_; }
  /// Oddities that leave the picture whole; `decode` may add to them.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Not called after `decode`.
  virtual Metadata metadata() const { return {}; }

  /// Makes the header's size as small as the format can decode directly, but no less than `least`.
  virtual void reduce(Size /*least*/) {}
  /// Whether decoding any range of an array reads the whole file, so that ranges should be few.
  virtual bool scans_whole_file() const { return false; }
  /// Null unless the file is a plain JPEG that has not been reduced. Not called after `decode`.
  virtual std::shared_ptr<const JpegCoding> jpeg_coding() const { return nullptr; }
  /// Called once for an image, with all its rows. An array's ranges may be decoded on several threads at
  /// once.
  virtual void decode(RowRange range, std::uint8_t* destination) = 0;

 protected:
  static constexpr std::string_view kSeveralFrames = "the file has several frames; only the first is used";

  Header header_;
  std::vector<std::string> warnings_;
};

struct EncodeOptions {
  int quality = 90;
  Subsampling subsampling = Subsampling::s420;
  ByteView profile;
  /// As in Metadata.
  ByteView exif;
  ByteView xmp;
  /// Takes longer, for a smaller file.
  bool optimize = false;
  bool progressive = false;
  bool lossless = false;
};

/// Turns one picture, of a layout that the format holds, into the bytes of a file.
using Encoder = Bytes (*)(const Payload& picture, const EncodeOptions& options);

}  // namespace warpline
