#pragma once

#include <memory>
#include <vector>

#include "core/pixel_map.h"
#include "graph/step.h"

// The steps that a front end puts around the user's, to bring a picture into the form that is asked for.

namespace warpline {

/// The parameters of a ColorStep are the bytes of a math::ColorTables.
using ColorParameters = std::shared_ptr<const Bytes>;

/// Converts the colours of 8-bit RGB or RGBA through the sample's own tables.
class ColorStep final : public Step {
 public:
  StepTraits traits() const override { return {.name = "color"}; }
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
};

/// Gives a picture a certain number of channels, none of which is a band of data.
class ChannelsStep final : public Step {
 public:
  /// Indices cannot be computed, so with `wants_indices` a picture must have one channel already.
  ChannelsStep(int channels, bool wants_indices, Color background)
      : channels_(channels), wants_indices_(wants_indices), background_(background) {}

  StepTraits traits() const override { return {.name = "channels"}; }
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;

  int channels_;
  bool wants_indices_;
  Color background_;
};

/// The parameters of an OrientStep.
struct Orientation {
  /// EXIF's number, from 1 to 8.
  int exif = 1;
};

/// Turns a picture upright from the sample's own orientation.
class OrientStep final : public Step {
 public:
  StepTraits traits() const override { return {.name = "orient", .input = {.treats_channels_alone = true}}; }
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
};

/// Gives floats in which white is 1, and then turns each channel into (x - mean) / deviation.
class NormaliseStep final : public Step {
 public:
  /// `type` is f16 or f32. Each list is empty, or has one value, or one for each channel.
  NormaliseStep(ElementType type, std::vector<double> mean, std::vector<double> deviation)
      : type_(type), mean_(std::move(mean)), deviation_(std::move(deviation)) {}

  StepTraits traits() const override { return {.name = "normalise"}; }
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;

  ElementType type_;
  std::vector<double> mean_;
  std::vector<double> deviation_;
};

/// Stands between loading and storing where the user has no step.
class IdentityStep final : public Step {
 public:
  StepTraits traits() const override { return {.name = "read", .input = {.kind = InputKind::array}}; }
  std::optional<Outline> shape(Outline input, const StepInput& /*given*/) const override { return input; }

 private:
  StepPlan add_actions(Program& /*program*/, const StepInput& input,
                       const Outline& /*result*/) const override {
    return {.outputs = {input.slot}, .maps = {kSamePlace}};
  }
};

/// Lays out a picture as (C, H, W), a gray one too, and a batch as (N, C, H, W).
class ChannelsFirstStep final : public Step {
 public:
  StepTraits traits() const override { return {.name = "layout"}; }
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
};

}  // namespace warpline
