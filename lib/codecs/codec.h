#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/annotations.h"
#include "core/buffer.h"
#include "core/error.h"
#include "core/layout.h"
#include "graph/codec_action.h"
#include "warpline/batch.h"

namespace warpline {

/// What the channels of a picture mean.
enum class ColorModel {
  /// Gray or RGB, with or without alpha.
  light,
  /// Amounts of cyan, magenta, yellow and black, and perhaps alpha as a fifth channel.
  inks,
  /// CIELAB, as ICC version 4 encodes it, with or without alpha.
  lab,
};

/// Colour primaries and a transfer function, by their numbers in ITU-T H.273.
struct Cicp {
  static constexpr std::uint8_t kPq = 16;
  static constexpr std::uint8_t kHlg = 18;

  std::uint8_t primaries = 1;
  std::uint8_t transfer = 13;
};

/// How an input was stored, which an output of the same format follows unless the options say otherwise.
struct Storage {
  bool is_lossless_webp = false;
  bool is_compressed_tiff = false;
  bool has_one_bit = false;
  /// A TIFF's MinIsBlack.
  bool is_zero_black = false;
  /// A TIFF's ExtraSamples.
  std::vector<std::uint16_t> band_kinds;
  /// The file holds gray, although it is decoded as RGB.
  bool is_gray = false;
};

/// What a file says of itself before its pixels.
struct Header {
  /// The layout of the pixels as they are stored, before orientation.
  Layout layout;
  /// The orientation as EXIF numbers it, from 1 to 8.
  int orientation = 1;
  /// The ICC profile of the decoded pixels, or nothing.
  Bytes profile;
  ColorModel model = ColorModel::light;
  /// If set, a math::ColorTables that the decoded pixels are yet to go through, on whichever device has them.
  std::shared_ptr<const Bytes> color_tables;
  /// Set, in place of a profile, if the pixels are PQ or HLG.
  std::optional<Cicp> hdr;
  /// These describe the decoded pixels, before orientation.
  Annotations annotations;
  /// Set if the file stores indices, whether or not they are decoded as such.
  std::shared_ptr<const Palette> palette;
  Storage storage;
  /// How long this frame of an animation is shown.
  double milliseconds = 0;
  /// Channels of the file that the decoded pixels lack, such as those beside a palette's indices.
  int unread_channels = 0;
};

/// What `--metadata keep` carries. Either may be empty.
struct Metadata {
  /// The EXIF block is in TIFF's layout, with no prefix.
  Bytes exif;
  Bytes xmp;
};

/// The frames of a file, taken together.
struct Sequence {
  enum class Kind {
    /// Frames of one layout, each shown for its `Header::milliseconds`.
    animation,
    /// Pictures that may differ in every way.
    pages,
  };
  Kind kind = Kind::pages;
  std::int64_t count = 1;
  /// How often an animation is played in all; 0 for no end.
  int plays = 0;
  /// ImageJ's description of its axes and units, if the pages are such a stack.
  std::string imagej;
  /// The samples that this description speaks of. What it says of their values holds for no others.
  ElementType imagej_type = ElementType::u8;
  /// The ImageDescription of a TIFF's first page, in which OME and tifffile name the axes, and the number of
  /// samples that this page stores.
  std::string description;
  double page_samples = 0;
  /// The file has further frames of this `kind` that its decoder cannot give, and `count` is 1.
  bool has_unread_frames = false;
  /// How many pictures the file holds beyond `count`: unread frames, or those beside a primary picture.
  std::int64_t further_pictures = 0;

  /// Fails the input if there are such frames. It is for a caller that would have taken them all.
  void require_all_frames() const {
    if (!has_unread_frames) return;
    fail(ErrorCode::unsupported,
         "{}, and only the first can be read from this format; take that one with `frames` first",
         kind == Kind::animation ? "it is an animation of several frames" : "it holds several pictures");
  }
};

/// One file whose header has been read. Everything here throws InputError for a bad file.
class Decoder {
 public:
  /// The warning of a decoder that has given only the first of its file's frames. A decoder from `open_frame`
  /// never has it.
  static constexpr std::string_view kSeveralFrames = "the file has several frames; only the first is used";
  static std::string missing_end_warning(std::string_view format) {
    return fmt::format("{}: the end marker is missing, but all the pixels are there", format);
  }
  static std::string trailer_warning(std::string_view format, std::size_t bytes) {
    return fmt::format("{}: {} bytes follow the end of the picture, and are ignored", format, bytes);
  }

  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  const Header& header() const { return header_; }
  /// Oddities that leave the picture whole; `decode` may add to them.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// The decoder itself gives the first frame alone. Counting the frames may take a pass over the file's
  /// structure. That fails for pages whose list is damaged. An animation that breaks off counts one frame
  /// past its whole ones, which fails when it is opened.
  virtual Sequence sequence() const { return {}; }
  /// A decoder for one frame of a `sequence` of several, in which an animation's frame is the whole canvas.
  /// It must not outlive this one. A frame may be opened many times, and is decoded at most once. Frames may
  /// be opened and decoded on several threads at once, and then come in nearly their own order.
  virtual std::unique_ptr<Decoder> open_frame(std::int64_t /*number*/) const { return nullptr; }
  /// Keeps something for as long as this lives, such as the decoder that it is a frame of.
  void keep_alive(std::shared_ptr<const void> owner) { owner_ = std::move(owner); }
  /// This is not called after `decode`.
  virtual Metadata metadata() const { return {}; }

  /// Makes the header's size as small as the format can decode directly, but no less than `least`.
  virtual void reduce(Size /*least*/) {}
  /// From now on it decodes to just that box, with the same pixels and the same verdict on damage. Returns
  /// false, and changes nothing, if it would gain nothing by that.
  virtual bool crop(const Box& /*box*/) { return false; }
  /// For a file with a palette: from now on it decodes to its indices, as u8 of the shape (H, W).
  virtual void read_indices() {
    header_.layout = with_channels(header_.layout, 1);
    header_.annotations.palette = header_.palette;
  }
  /// For RGB with several more channels: from now on it decodes to its colours and its alpha alone.
  virtual void drop_bands() {}
  /// Fails a file that is too short for the pixels that its header claims, before memory is spent on them.
  virtual void check_length() const {}
  /// About the most memory that `decode` takes besides its destination.
  virtual std::size_t scratch_bytes() const { return 0; }
  /// Whether decoding any range of an array reads the whole file, so that ranges should be few.
  virtual bool scans_whole_file() const { return false; }
  /// Offers to decode the picture on a device, to the same pixels as `decode`. The result is null if the
  /// codec cannot do that for this file. It is not called after `decode`.
  virtual std::shared_ptr<const DecodeAction> decode_action() const { return nullptr; }
  /// Called once for an image, with all its rows. An array's ranges may be decoded on several threads at
  /// once.
  virtual void decode(RowRange range, std::uint8_t* destination) = 0;

 protected:
  /// For a file with a palette: gives its pixels, or after `read_indices` the indices themselves.
  void put_indices(ByteView indices, std::uint8_t* destination) const {
    if (!header_.annotations.palette)
      return header_.palette->expand(indices, pictures_of(header_.layout).channels, destination);
    header_.palette->check(indices);
    std::ranges::copy(indices, destination);
  }

  Header header_;
  std::vector<std::string> warnings_;

 private:
  std::shared_ptr<const void> owner_;
};

struct EncodeOptions {
  int quality = 90;
  Subsampling subsampling = Subsampling::s420;
  ByteView profile;
  /// These two have the form that they have in Metadata.
  ByteView exif;
  ByteView xmp;
  /// Takes longer, for a smaller file.
  bool optimize = false;
  bool progressive = false;
  bool lossless = false;
  Compression compression = Compression::none;
  /// In place of `compression`, a picture that is all black and white gets CCITT Group 4.
  bool prefers_group_4 = false;
  /// A Group 4 picture is written as MinIsBlack, for readers that take the bits as they are stored.
  bool is_zero_black = false;
  /// These are a TIFF's ExtraSamples. Unless there is one for each of the picture's extra bands, those are
  /// written as unspecified.
  std::span<const std::uint16_t> band_kinds;
  std::optional<Cicp> hdr;
  Annotations annotations;
  /// How long this frame of an animation is shown.
  double milliseconds = 0;
  /// A TIFF's ImageDescription, in place of any in `exif`.
  std::string_view description = {};
};

/// Turns one picture, of a layout that the format holds, into the bytes of a file.
using Encoder = Bytes (*)(const Payload& picture, const EncodeOptions& options);

/// Takes the bytes of one file. Its calls throw InputError.
class ByteSink {
 public:
  static constexpr std::size_t kMostRewritten = 4096;

  virtual ~ByteSink() = default;
  virtual void append(ByteView bytes) = 0;
  /// Replaces up to `kMostRewritten` of the first bytes. Nothing may be appended afterwards.
  virtual void rewrite_start(ByteView bytes) = 0;
};

/// Writes one file of several frames, and never holds them all. Its calls throw InputError.
class SequenceEncoder {
 public:
  virtual ~SequenceEncoder() = default;
  /// Compresses one picture, of a layout that the format holds, into a form that only `write` reads. It may
  /// be called on several threads at once, in any order.
  virtual Bytes encode(const Payload& picture, const EncodeOptions& options) const = 0;
  /// Takes what `encode` gave, for each frame in turn. The last one completes the file.
  virtual void write(ByteView encoded, ByteSink& file) = 0;
};

/// `pixel_bytes` is the size of all the frames before they are compressed.
using SequenceOpener = std::unique_ptr<SequenceEncoder> (*)(const Sequence& sequence,
                                                            std::uint64_t pixel_bytes);

}  // namespace warpline
