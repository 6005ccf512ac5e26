#pragma once

#include <map>
#include <mutex>

#include "engine/packer.h"

namespace warpline {

/// One decoding of a sample, for those of its formats that take the same pixels. Its pieces are the frames
/// that it takes, or the pieces of its only frame; threads may work on different ones at once. Any call may
/// throw InputError.
class Pass {
 public:
  /// Formats that can share a pass.
  struct Group {
    /// The places of these formats among all of the sample's.
    std::vector<std::size_t> places;
    /// The frames that they take.
    Sequence sequence;
  };

  /// Divides the sample's formats into groups, of which the first takes the most frames. It fails the input
  /// if a format would lose pages.
  static std::vector<Group> groups_for(SampleState& sample, const Decoder& decoder);

  /// Reads the headers of all the frames that are taken. `sample` must outlive the pass.
  Pass(SampleState& sample, std::unique_ptr<Decoder> decoder, Group group, bool is_first);

  std::size_t piece_count() const { return piece_count_; }
  std::size_t piece_bytes() const { return piece_bytes_; }
  std::uint64_t input_pixels() const { return input_pixels_; }

  // These do for a piece what those of a Job do.
  Program plan(std::size_t piece) { return frame_of(piece).plan(place_in_frame(piece)); }
  std::shared_ptr<const DecodeAction> decode_action(std::size_t piece) {
    return frame_of(piece).decode_action();
  }
  bool may_skip_host(std::size_t piece) { return frame_of(piece).may_skip_host(); }
  void decode(std::size_t piece, const Payload& destination) {
    frame_of(piece).decode(place_in_frame(piece), destination);
  }
  Parcel encode(std::size_t piece, std::span<const Payload> results);

  /// Does for all frames what packing them does to the sample's `placements`.
  void note_placements();
  /// Is called after the last piece. It returns the failure that a record tells of, if any does.
  std::optional<InputError> conclude();

 private:
  void count_pixels(const Layout& layout);
  std::uint64_t measure(const Frame& frame);
  std::size_t place_in_frame(std::size_t piece) const { return file_ ? 0 : piece; }
  Frame& frame_of(std::size_t piece);

  SampleState& sample_;
  Frame::Request request_;
  /// The decoder of the whole file, if several frames are taken from it.
  std::unique_ptr<Decoder> file_;
  LevelChecks checks_;
  /// This is the frame, if only one is taken.
  std::optional<Frame> only_;
  /// Otherwise these are the frames that are being worked on.
  std::map<std::size_t, Frame> frames_;
  std::mutex mutex_;
  std::optional<Packer> packer_;
  std::size_t piece_count_ = 1;
  std::size_t piece_bytes_ = 0;
  std::uint64_t input_pixels_ = 0;
  std::atomic<std::size_t> pieces_computed_ = 0;
};

}  // namespace warpline
