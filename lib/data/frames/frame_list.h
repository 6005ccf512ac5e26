#pragma once

#include <map>
#include <mutex>

#include "codecs/tiff/page_groups.h"
#include "data/input.h"

namespace warpline {

/// What the header of one input tells of its frames.
struct FrameFacts {
  std::int64_t count = 1;
  /// The frames are the pictures of an array.
  bool is_batch = false;
  PageGroups groups;
  /// It is a hash of the colour profile once the picture is loaded, or 0 for sRGB or none.
  std::uint64_t profile = 0;
  std::optional<double> nodata;
  /// If it is set, the input has one frame, which fails so.
  std::optional<InputError> error;
};

struct FrameId {
  std::size_t input = 0;
  std::int64_t number = 0;

  auto operator<=>(const FrameId&) const = default;
};

/// The frames of a run's inputs, for the steps that take each as a picture of its own.
class FrameList {
 public:
  /// Reads each input's header. `inputs` must outlive the list.
  FrameList(const std::vector<Input>& inputs, const BatchOptions& options, bool splits_batches, int threads);

  /// They are in the order of the inputs.
  const std::vector<FrameId>& all() const { return all_; }
  /// Returns the place in `all` of an input's first frame.
  std::size_t start_of(std::size_t input) const { return starts_[input]; }
  const FrameFacts& facts_of(std::size_t input) const { return facts_[input]; }
  const Input& input(std::size_t index) const { return inputs_[index]; }
  /// Returns the error as one of the frame's whole input.
  InputError blamed(FrameId frame, const InputError& error) const;

 private:
  const std::vector<Input>& inputs_;
  std::vector<FrameFacts> facts_;
  std::vector<FrameId> all_;
  std::vector<std::size_t> starts_;
};

/// Makes frames into inputs. Frames of one file that are opened in nearly their order share one reading of
/// it.
class FrameOpener {
 public:
  explicit FrameOpener(const FrameList& frames) : frames_(frames) {}

  /// The result must not outlive this.
  Input input_for(FrameId frame);

 private:
  std::unique_ptr<Decoder> open(FrameId frame);
  std::shared_ptr<const Source::Loaded> file_of(std::size_t input);

  const FrameList& frames_;
  std::mutex mutex_;
  /// These are the files that were opened last.
  std::map<std::size_t, std::shared_ptr<const Source::Loaded>> files_;
};

}  // namespace warpline
