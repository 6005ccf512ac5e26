#pragma once

#include "graph/program.h"
#include "kernels/audit/survey.h"

namespace warpline {

/// Takes one 8-bit picture. Its outputs are the gray picture, and a math::SurveySums for each tile. Only the
/// total of those has a meaning.
class SurveyAction final : public ActionOf<SurveyAction> {
 public:
  static math::SurveyTiles tiles_of(const Layout& picture);
  static std::vector<Layout> outputs_for(const Layout& picture);

  void run(const HostCall& call) const override;
};

/// Takes the DCT of the gray picture at math::kHashedSide, and second the tiles' sums. Gives a math::Survey.
class SummaryAction final : public ActionOf<SummaryAction> {
 public:
  static Layout output() { return {ElementType::i64, {sizeof(math::Survey) / sizeof(std::int64_t)}}; }

  void run(const HostCall& call) const override;
};

/// Takes one picture of a sample type, with any channels. Gives math::LevelMoments of (channels,
/// math::kMomentParts).
class MomentsAction final : public ActionOf<MomentsAction> {
 public:
  static Layout output_for(const Layout& picture) {
    return {ElementType::f64, {pictures_of(picture).channels, math::kMomentParts, 3}};
  }

  void run(const HostCall& call) const override;
};

}  // namespace warpline
