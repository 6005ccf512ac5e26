#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "codecs/animation/canvas.h"
#include "codecs/codec.h"

namespace warpline {

/// The frames of one file in a format's own terms. A format's constructor finds them and fills in the
/// members, without decoding any pixels.
class Animation {
 public:
  virtual ~Animation() = default;
  /// Turns frame `number - 1` on the canvas into frame `number`. Frame 0 gets a new canvas. It is called by
  /// one thread at a time.
  virtual void draw(std::size_t number, Canvas& canvas) = 0;

  /// The layout of the canvas, which every frame has.
  Layout layout;
  /// The time for which each whole frame is shown.
  std::vector<double> milliseconds;
  /// How often the animation is played in all, or 0 for no end.
  int plays = 1;
  /// If the file breaks off after its whole frames, this tells the cause.
  std::string damage;
  std::vector<std::string> warnings;
};

/// The base of decoders whose file may be an animation. It composites the frames in their order on one
/// canvas, whatever the order in which they are asked for.
class AnimatedDecoder : public Decoder {
 public:
  Sequence sequence() const final;
  std::unique_ptr<Decoder> open_frame(std::int64_t number) const final;

 protected:
  /// Returns null for a still picture.
  virtual std::unique_ptr<Animation> find_animation() const = 0;

 private:
  class Frame;

  Animation* animation() const;
  void composite(std::size_t number, std::uint8_t* destination) const;

  mutable std::mutex finding_;
  mutable std::optional<std::unique_ptr<Animation>> animation_;

  mutable std::mutex drawing_;
  mutable std::optional<Canvas> canvas_;
  /// How many frames have been drawn on the canvas.
  mutable std::size_t drawn_ = 0;
  /// Frames that were drawn on the way to a later one, until they are asked for.
  mutable std::map<std::size_t, Bytes> passed_;
  /// Why frame `drawn_` cannot be drawn, and so no later one either.
  mutable std::optional<InputError> failure_;
};

}  // namespace warpline
