#pragma once

#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codecs/source.h"

namespace warpline {

/// What an input has in place of a file of its own.
struct Held {
  InputFile content;
  bool is_member = false;
  /// Standard input is a pipe, and `content` is only what has been read of it.
  bool is_start_of_pipe = false;
  /// For a member, this is the transform file beside it in its archive.
  std::optional<InputFile> transform_file = std::nullopt;
  /// A caller's array, on the host or on the run's device. It takes the place of `content`.
  std::optional<Payload> array = std::nullopt;
  /// So does this, for a picture that no file holds by itself.
  DecoderOpener picture = nullptr;
};

/// One thing to be read: a file, standard input, or a member of an archive.
struct Input {
  /// This `error` is that of a file which only a table of boxes names.
  static constexpr int kListedOnly = -1;

  /// The name that reports give it, which is "in.tar/a.jpg" for a member and "-" for standard input.
  std::string path;
  /// Where the part of `path` that is mirrored under the output folder begins.
  std::uint32_t relative_start = 0;
  /// The `errno` with which a named file, or the listing of a folder, failed; else 0.
  int error = 0;
  /// The mirrored path itself, where `path` does not end in it.
  std::shared_ptr<const std::string> mirrored = nullptr;
  std::shared_ptr<const Held> held = nullptr;
  /// How many pages or boxes were counted when its outputs were named, if each has a file of its own.
  std::uint32_t pages = 1;
  bool is_archive = false;

  std::string_view relative() const {
    return mirrored ? std::string_view(*mirrored) : std::string_view(path).substr(relative_start);
  }
  bool is_member() const { return held && held->is_member; }
  /// Throws InputError.
  InputFile open() const { return held ? held->content : InputFile(path); }
  /// Opens it as a picture or an array. Throws InputError.
  Source source() const {
    if (held && held->picture) return Source(held->picture);
    return held && held->array ? Source(*held->array) : Source(open());
  }
};

/// Places in a list of inputs.
using Indices = std::vector<std::size_t>;

inline Indices all_of(const std::vector<Input>& inputs) {
  Indices all(inputs.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace warpline
