#pragma once

#include <memory>
#include <mutex>

#include "engine/delivery.h"
#include "engine/frame.h"

namespace warpline {

/// Encodes the results of a file's frames, and decides which output each goes into: a file of its own, the
/// frames of one animation or TIFF, or the rows of one array. Its calls throw InputError, and threads may
/// pack different pieces at once.
class Packer {
 public:
  struct Plan {
    /// The frames that are taken. Its count is 1 for a single picture or an array.
    Sequence sequence;
    /// The place of each of the frames' formats among those of the sample.
    std::vector<std::size_t> format_places;
    /// The preview and the record are made from these frames.
    bool makes_host_outputs = true;
    /// The size of the largest output before it is compressed, over all frames.
    std::uint64_t pixel_bytes = 0;
  };

  /// `first` is the first frame. `sample` must outlive the packer.
  Packer(SampleState& sample, Plan plan, const Frame& first);

  /// Lets a device encode those of the frame's outputs that are files of one picture.
  void offer_encoding(Frame& frame) const;
  /// `results` are those of that piece of the frame, which is the file's frame `number`.
  Parcel pack(Frame& frame, std::int64_t number, std::size_t piece, std::span<const Payload> results);
  /// Adds the pictures that come of the file's frame `number` to the sample's `placements`, if it has those.
  /// Frames that are joined have the placement of the first.
  void note_placements(const Frame& frame, std::int64_t number) const;
  /// Once all are packed, this is the failure that a record tells of, if any does.
  std::optional<InputError> failure() const {
    return failure_ ? std::optional(failure_->second) : std::nullopt;
  }

 private:
  /// How one of a frame's outputs is stored.
  enum class Packing {
    /// The result is a file, or the pieces of one array.
    whole,
    /// Each frame is a frame of one file, or a row of one array.
    joined,
    /// The result is a batch, and each of its pictures is a page of one file.
    pages,
    /// The result is a batch, and each of its pictures is a file.
    split,
  };
  /// What `pack` was called with.
  struct Piece {
    Frame& frame;
    std::int64_t number;
    std::size_t index;
    std::span<Embedded> embedded;
  };

  Packing packing_of(const Frame& frame, const FileOutput& output) const;
  OutputKey key_of(const Frame& frame, std::int64_t number, const FileOutput& output) const;
  void pack_output(const Piece& piece, std::size_t index, const Payload& result, Parcel& parcel);
  void describe_transform(const Piece& piece, const FileOutput& output, OutputKey key, Parcel& parcel) const;
  void pack_host_outputs(std::int64_t number, HostOutputs made, Parcel& parcel) const;
  void note_audit(PictureAudit audit) const;
  void note_failure(std::int64_t number, const InputError& failure);

  SampleState& sample_;
  Plan plan_;
  /// The frames go into the same outputs, and not into a file each.
  bool joins_frames_;
  /// For each of a frame's outputs, its encoder of several pictures if it needs one.
  std::vector<std::unique_ptr<SequenceEncoder>> encoders_;
  std::mutex mutex_;
  /// The earliest frame whose record tells of a failure, and that failure.
  std::optional<std::pair<std::int64_t, InputError>> failure_;
};

}  // namespace warpline
