#include "ops/augment/augment_steps.h"

#include <algorithm>
#include <cmath>

#include "core/draws.h"
#include "core/error.h"
#include "core/pixel_map.h"
#include "ops/gather/gather.h"
#include "ops/resize/resize_step.h"
#include "ops/warp/warp.h"

namespace warpline {
namespace {

/// Follows torchvision's `RandomResizedCrop.get_params`: ten tries, and then the middle at the nearest ratio.
Box draw_box(Draws draws, Size picture, const RandomCropOptions& options) {
  constexpr int kTries = 10;
  const auto width = static_cast<double>(picture.width);
  const auto height = static_cast<double>(picture.height);
  const auto [narrowest, widest] = options.ratio;
  const auto start = [&](std::int64_t spare) { return static_cast<std::int64_t>(draws.below(spare + 1)); };
  for (int tried = 0; tried < kTries; ++tried) {
    const double area = width * height * draws.between(options.scale[0], options.scale[1]);
    const double ratio = std::exp(draws.between(std::log(narrowest), std::log(widest)));
    const double across = std::nearbyint(std::sqrt(area * ratio));
    const double down = std::nearbyint(std::sqrt(area / ratio));
    if (!(across > 0 && across <= width && down > 0 && down <= height)) continue;
    const Size size{std::llrint(across), std::llrint(down)};
    return {start(picture.width - size.width), start(picture.height - size.height), size};
  }
  Size size = picture;
  if (width / height < narrowest) size.height = std::max(std::llrint(width / narrowest), 1LL);
  if (width / height > widest) size.width = std::max(std::llrint(height * widest), 1LL);
  return {(picture.width - size.width) / 2, (picture.height - size.height) / 2, size};
}

ResizeOptions resizing_of(const RandomCropOptions& options) {
  if (!checked_size(options.width, options.height)) refuse("a random crop needs `size`");
  for (const auto& [name, range] : {std::pair("scale", options.scale), {"ratio", options.ratio}}) {
    if (!(range[0] > 0 && range[0] <= range[1] && std::isfinite(range[1])))
      refuse("{} takes a least and a greatest value, both above 0", spell_option(name));
  }
  return {.targets = {{options.width, options.height}}, .fit = Fit::fill, .filter = options.filter};
}

class RandomCropStep final : public Step {
 public:
  RandomCropStep(const RandomCropOptions& options, std::uint64_t max_pixels)
      : options_(options), resize_(resizing_of(options), max_pixels, kCacheBytes) {}

  StepTraits traits() const override {
    return {.name = "random_resized_crop",
            .input = {.treats_channels_alone = true},
            .device = {.is_same_on_any_device = true},
            .is_random = true};
  }

  std::optional<Outline> shape(Outline input, const StepInput& /*given*/) const override {
    return resize_.shape(std::move(input), {});
  }

  std::optional<Box> box_needed(Size full, const StepInput& given) const override {
    return draw_box(*given.parameters<Draws>(), full, options_);
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const override {
    const Size given = pictures_of(program.layout(input.slot)).size();
    const Box box = draw_box(*input.parameters<Draws>(), input.full_size.value_or(given), options_);
    const bool is_cut = box.size == given || program.narrow(input.slot, box);
    StepPlan planned = resize_.plan(
        program,
        {.slot = is_cut ? input.slot : plan_box(program, input.slot, box), .annotations = input.annotations});
    planned.maps = {followed_by(shift_by(static_cast<double>(-box.left), static_cast<double>(-box.top)),
                                planned.maps.front())};
    return planned;
  }

  /// Boxes have sides of every length, and this holds the bilinear weights for all up to about 3,000.
  static constexpr std::size_t kCacheBytes = 64 * kMiB;

  RandomCropOptions options_;
  ResizeStep resize_;
};

class RandomFlipStep final : public Step {
 public:
  explicit RandomFlipStep(const RandomFlipOptions& options) : probability_(options.probability) {
    if (!(probability_ >= 0 && probability_ <= 1)) refuse("`p` must be from 0 to 1");
  }

  StepTraits traits() const override {
    return {.name = "random_flip",
            .input = {.treats_channels_alone = true},
            .device = {.is_same_on_any_device = true},
            .is_random = true};
  }

  std::optional<Outline> shape(Outline input, const StepInput& /*given*/) const override {
    input.require_picture();
    return input;
  }

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const override {
    constexpr int kMirrored = 2;
    const int orientation = Draws(*input.parameters<Draws>()).between(0, 1) < probability_ ? kMirrored : 1;
    return {.outputs = {plan_orient(program, input.slot, orientation)},
            .maps = {orientation_map(pictures_of(program.layout(input.slot)).size(), orientation)}};
  }

  double probability_;
};

}  // namespace

std::unique_ptr<const Step> make_random_crop(const RandomCropOptions& options, std::uint64_t max_pixels) {
  return std::make_unique<RandomCropStep>(options, max_pixels);
}

std::unique_ptr<const Step> make_random_flip(const RandomFlipOptions& options) {
  return std::make_unique<RandomFlipStep>(options);
}

}  // namespace warpline
