#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "codecs/codec.h"
#include "io/input_file.h"

namespace warpline {

std::vector<std::string> readable_format_names();

using DecoderOpener = std::function<std::unique_ptr<Decoder>()>;

/// An input file whose format has been told from its first bytes. Throws InputError.
class Source {
 public:
  explicit Source(InputFile file);
  /// An array in memory stands in for a file. It cannot be cut into pieces.
  explicit Source(Payload array);
  /// What the opened decoders give, such as one page of a file, stands in for a file.
  explicit Source(DecoderOpener open) : file_(Buffer()), format_("npy"), open_(std::move(open)) {}

  std::string_view format() const { return format_; }
  /// The memory that `load` takes: the file's size, or none for an array or a large stack of pages, which are
  /// read as they are decoded.
  std::size_t bytes_to_load() const { return open_streamed_ != nullptr ? 0 : file_.size(); }

  struct Loaded {
    /// The whole file, or nothing if it is read as it is decoded.
    Buffer bytes;
    std::unique_ptr<Decoder> decoder;
    /// The opening that the decoder reads, where there are no `bytes`.
    std::optional<InputFile> file;
    /// Gives a new decoder of the same content, which shares the `bytes` or the `file`. Tables have none.
    DecoderOpener reopen = nullptr;

    /// Returns the digest of the content that is decoded, even if another file has taken its name since.
    Digest digest() const { return file ? file->digest() : digest_of(bytes.view()); }
  };

  /// Reads the file and its header.
  Loaded load(Allocator& memory) &&;

 private:
  InputFile file_;
  std::string_view format_;
  DecoderOpener open_;
  std::unique_ptr<Decoder> (*open_image_)(Buffer file) = nullptr;
  std::unique_ptr<Decoder> (*open_streamed_)(InputFile file) = nullptr;
};

}  // namespace warpline
