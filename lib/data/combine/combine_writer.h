#pragma once

#include <atomic>
#include <mutex>

#include "data/frames/frame_list.h"
#include "data/progress.h"
#include "ops/combine/reduction.h"

namespace warpline {

/// Adds frames to one picture in their order, so that threads cannot change the result. Its samples are
/// frames, and it tells `Progress` only that their inputs have advanced.
class CombineWriter final : public Writer {
 public:
  struct Plan {
    CombineMethod method;
    bool feathers;
    /// These are the samples, in order.
    std::vector<FrameId> frames;
    /// If the frames are aligned, each has its coverage of the canvas. Otherwise the first gives the canvas.
    std::vector<Coverage> coverages;
    Size canvas;
    int threads;
    std::uint64_t memory_bytes;
    std::uint64_t machine_bytes;
  };

  /// The arguments must outlive it.
  CombineWriter(const FrameList& frames, const Plan& plan, Progress& progress)
      : frames_(frames), plan_(plan), progress_(progress), endings_(plan.frames.size()) {}

  bool is_ordered() const override { return true; }
  bool has_failed() const override { return has_failed_; }
  std::unique_ptr<Sink> open(const Sample& sample) override;
  void finish(const Sample& sample, Ending ending) override;

  // The rest is for after the run.
  /// There is one for each sample.
  std::vector<Ending>& endings() { return endings_; }
  /// This is set if the machine, and not the pictures, kept some of them out.
  const std::optional<InputError>& failure() const { return failure_; }
  /// It is null if no frame was added.
  const Reduction* reduction() const { return reduction_.get(); }
  const Layout& canvas() const { return canvas_; }
  /// This frame was the first to be added, and the others had to be like it.
  FrameId first() const { return first_; }

 private:
  class LayerSink;

  void add(std::size_t number, const Payload& picture);
  void begin(FrameId frame, const Layout& canvas, const Layer& layer);
  void check_is_alike(FrameId frame, const Layout& canvas) const;

  const FrameList& frames_;
  const Plan& plan_;
  Progress& progress_;
  std::vector<Ending> endings_;
  std::unique_ptr<Reduction> reduction_;
  Layout canvas_;
  FrameId first_;
  std::mutex mutex_;
  std::optional<InputError> failure_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace warpline
