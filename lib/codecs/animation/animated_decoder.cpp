#include "codecs/animation/animated_decoder.h"

#include "codecs/frame_errors.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {

class AnimatedDecoder::Frame final : public Decoder {
 public:
  Frame(const AnimatedDecoder& file, const Animation& animation, std::size_t number)
      : file_(file), number_(number) {
    header_ = file.header();
    header_.layout = animation.layout;
    // Frames may each have a palette of their own, and are blended.
    header_.palette = header_.annotations.palette = nullptr;
    header_.milliseconds = animation.milliseconds[number];
    if (number > 0) return;
    warnings_ = file.warnings();
    std::erase(warnings_, kSeveralFrames);
    warnings_.insert(warnings_.end(), animation.warnings.begin(), animation.warnings.end());
  }

  Metadata metadata() const override { return file_.metadata(); }
  /// The canvas, what the frame covers, its own pixels, and a copy while it waits to be asked for.
  std::size_t scratch_bytes() const override { return 4 * header_.layout.bytes() + file_.scratch_bytes(); }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    file_.composite(number_, destination);
  }

 private:
  const AnimatedDecoder& file_;
  std::size_t number_;
};

Animation* AnimatedDecoder::animation() const {
  const std::scoped_lock lock(finding_);
  if (!animation_) animation_ = find_animation();
  return animation_->get();
}

Sequence AnimatedDecoder::sequence() const {
  const Animation* found = animation();
  if (found == nullptr) return {};
  const std::int64_t count = std::ssize(found->milliseconds) + (found->damage.empty() ? 0 : 1);
  return count > 1 ? Sequence{Sequence::Kind::animation, count, found->plays} : Sequence();
}

std::unique_ptr<Decoder> AnimatedDecoder::open_frame(std::int64_t number) const {
  const Animation& found = *animation();
  if (number >= std::ssize(found.milliseconds))
    fail(ErrorCode::damaged, "frame {}: {}", number, found.damage);
  return std::make_unique<Frame>(*this, found, number);
}

void AnimatedDecoder::composite(std::size_t number, std::uint8_t* destination) const {
  // Threads overtake each other by fewer frames than this. One that comes later still is drawn from the
  // start.
  constexpr std::size_t kMostPassed = 256;
  Animation& frames = *animation();
  const std::scoped_lock lock(drawing_);
  if (const auto passed = passed_.extract(number)) {
    std::ranges::copy(passed.mapped(), destination);
    return;
  }
  if (failure_ && number >= drawn_) throw InputError(*failure_);
  const bool starts_again = number < drawn_;
  // The canvas is left out while it is drawn on, so that a failure leaves none that is half done.
  std::optional<Canvas> canvas = std::exchange(canvas_, std::nullopt);
  if (starts_again || !canvas) {
    canvas.emplace(frames.layout);
    drawn_ = 0;
    failure_.reset();
  }
  for (; drawn_ <= number; ++drawn_) {
    try {
      naming_frame("frame", static_cast<std::int64_t>(drawn_), [&] { frames.draw(drawn_, *canvas); });
    } catch (const InputError& error) {
      failure_ = error;
      throw;
    }
    if (starts_again || drawn_ == number) continue;
    passed_[drawn_] = copy_of(canvas->pixels());
    if (passed_.size() > kMostPassed) passed_.erase(passed_.begin());
  }
  std::ranges::copy(canvas->pixels(), destination);
  canvas_ = std::move(canvas);
}

}  // namespace warpline
