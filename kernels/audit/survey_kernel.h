#pragma once

#include "kernels/audit/survey.h"
#include "kernels/common/grid.h"

namespace warpline::kernels {

/// Reads an 8-bit picture once, for its gray and for the sums of each tile.
struct SurveyJob {
  math::SurveyTiles tiles;
  int channels;
  const std::uint8_t* source;
  std::uint8_t* gray;
  math::SurveySums* sums;
  unsigned first_block = 0;

  std::int64_t blocks() const { return tiles.count(); }
  int kind() const { return channels; }
};

/// Adds up the tiles' sums, and hashes the coefficients.
struct SummaryJob {
  const double* coefficients;
  const math::SurveySums* sums;
  std::int64_t tiles;
  math::Survey* survey;
  unsigned first_block = 0;

  static std::int64_t blocks() { return 1; }
};

/// Gives (channels, math::kMomentParts) of math::LevelMoments, for a picture of any sample type.
struct MomentsJob {
  ElementType type;
  int channels;
  std::int64_t pixels;
  const void* source;
  math::LevelMoments* moments;
  unsigned first_block = 0;

  std::int64_t blocks() const { return std::int64_t{channels} * math::kMomentParts; }
};

cudaError_t launch(const Grid<SurveyJob>& grid, const SurveyJob& like, cudaStream_t stream);
cudaError_t launch(const Grid<SummaryJob>& grid, cudaStream_t stream);
cudaError_t launch(const Grid<MomentsJob>& grid, cudaStream_t stream);

}  // namespace warpline::kernels
