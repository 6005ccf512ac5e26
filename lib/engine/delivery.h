#pragma once

#include <map>
#include <optional>
#include <vector>

#include "data/files/outputs.h"
#include "data/writer.h"

namespace warpline {

/// Some bytes of one output.
struct Chunk {
  OutputKey key;
  Buffer bytes;
  bool is_last = true;
  /// If the bytes are elements of an array, this is the whole array.
  std::optional<Layout> array = std::nullopt;
  /// If the bytes are one of several frames, this made them, and it writes them too.
  SequenceEncoder* sequence = nullptr;
  /// An array that has stayed on a device is here, in place of the bytes.
  std::optional<Payload> on_device = std::nullopt;
};

/// What one piece adds to the outputs of its sample.
struct Parcel {
  /// For each key, what the transform file is to say of that page and format, if anything.
  std::vector<std::pair<OutputKey, std::optional<std::string>>> transforms;
  std::vector<Chunk> chunks;
  /// These outputs will not come, since the sample fails by what its record tells.
  std::vector<OutputKey> omitted;
  /// The page that it comes from, for messages.
  std::int64_t page = 0;
};

/// Hands the parcels of one sample to its sink, and opens each output for its first chunk. Its calls throw
/// InputError.
class Delivery {
 public:
  /// The arguments must outlive it.
  Delivery(const Outputs& outputs, const Input& input, Sink& sink)
      : outputs_(outputs), input_(input), sink_(sink) {}

  /// Parcels come one at a time, in the order of their pieces.
  void hand_over(const Parcel& parcel);

 private:
  struct Unfinished {
    OutputStream* stream;
    std::optional<Layout> array;
  };

  OutputStream& stream_for(const Chunk& chunk, std::int64_t page);

  const Outputs& outputs_;
  const Input& input_;
  Sink& sink_;
  std::map<OutputKey, Unfinished> unfinished_;
  std::map<OutputKey, std::optional<std::string>> transforms_;
};

}  // namespace warpline
