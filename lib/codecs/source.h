#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "codecs/codec.h"
#include "io/input_file.h"

namespace warpline {

std::vector<std::string> readable_format_names();

/// An input file whose format has been told from its first bytes. Throws InputError.
class Source {
 public:
  explicit Source(InputFile file);

  std::string_view format() const { return format_; }
  /// The memory that `load` takes: the file's size, or none for an array, which is read as it is decoded.
  std::size_t bytes_to_load() const { return open_image_ != nullptr ? file_.size() : 0; }

  struct Loaded {
    /// The whole file, or nothing for an array.
    Buffer bytes;
    std::unique_ptr<Decoder> decoder;
    /// The opening that the decoder reads, where there are no `bytes`.
    std::optional<InputFile> file;

    /// Of the content that is decoded, whatever has the file's name by now.
    Digest digest() const { return file ? file->digest() : digest_of(bytes.view()); }
  };

  /// Reads the file and its header.
  Loaded load(Allocator& memory) &&;

 private:
  InputFile file_;
  std::string_view format_;
  std::unique_ptr<Decoder> (*open_image_)(Buffer file) = nullptr;
};

}  // namespace warpline
