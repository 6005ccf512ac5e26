#pragma once

#include <gif_lib.h>

#include <functional>
#include <memory>
#include <optional>

#include "core/buffer.h"
#include "core/palette.h"

namespace warpline {

/// giflib on a file in memory, with its errors as InputError. It reads one frame.
class GifReader {
 public:
  using RowTaker = std::function<void(int y, ByteView indices)>;

  /// Reads the file's header. `file` must outlive this.
  explicit GifReader(ByteView file);
  GifReader(const GifReader&) = delete;
  GifReader& operator=(const GifReader&) = delete;

  const GifFileType& gif() const { return *gif_; }
  ByteView unread() const { return unread_; }
  /// Goes on at a record further on in the same file.
  void skip_to(ByteView rest) { unread_ = rest; }

  /// Passes the extensions before the next frame. False if no frame follows.
  bool seek_frame();
  /// Whether `seek_frame` has met the file's end marker.
  bool is_at_end_marker() const { return record_ == TERMINATE_RECORD_TYPE; }
  /// What the extensions say of the frame.
  const GraphicsControlBlock& control() const { return control_; }
  /// How often the extensions say that an animation is repeated; 0 for no end.
  std::optional<int> repeats() const { return repeats_; }

  /// Reads the place and the colours of the frame that `seek_frame` has found.
  const GifImageDesc& read_descriptor();
  /// The frame's colours, of which the transparent one has no alpha.
  Palette palette() const;
  /// What follows the frame's pixels. Fails a frame whose data is too short for them.
  ByteView after_pixels() const;
  /// Calls `take` for each of the frame's rows, in the file's order.
  void read_rows(const RowTaker& take);

  [[noreturn]] void fail_with(int error) const;

 private:
  static int read_bytes(GifFileType* gif, GifByteType* destination, int count);

  ByteView unread_;
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_{
      nullptr, [](GifFileType* gif) { DGifCloseFile(gif, nullptr); }};
  GraphicsControlBlock control_{DISPOSAL_UNSPECIFIED, false, 0, NO_TRANSPARENT_COLOR};
  std::optional<int> repeats_;
  GifRecordType record_ = UNDEFINED_RECORD_TYPE;
};

}  // namespace warpline
