#include "ops/resize/resample.h"

#include <algorithm>
#include <array>

#include "core/layout.h"
#include "ops/resize/row_filters.h"

namespace warpline {
namespace {

/// The rows between the passes. It holds just the latest, so that they stay in the cache.
class RowRing {
 public:
  static int rows_for(const AxisWeights& down) {
    return std::min(down.axis().taps + RowFilters::kMostRows, down.reach().count);
  }
  static std::size_t pitch_for(std::size_t row_bytes) {
    return round_up<std::size_t>(row_bytes + RowFilters::kRowSlack, 64);
  }

  RowRing(const AxisWeights& down, std::size_t row_bytes, Allocator& scratch)
      : rows_(rows_for(down)), pitch_(pitch_for(row_bytes)), memory_(scratch.allocate(rows_ * pitch_)) {}

  std::uint8_t* row(int source_row) const { return memory_.data() + source_row % rows_ * pitch_; }

 private:
  int rows_;
  std::size_t pitch_;
  Buffer memory_;
};

}  // namespace

ResampleAction::ResampleAction(const Layout& input, std::shared_ptr<const AxisWeights> across,
                               std::shared_ptr<const AxisWeights> down, SharedCache<AxisWeights>& cache)
    : pixel_bytes_(pictures_of(input).channels * size_of(input.type)),
      across_(std::move(across)),
      down_(std::move(down)),
      cache_(cache) {}

std::shared_ptr<const Action> ResampleAction::narrowed(const Box& part) const {
  const auto some = [this](const AxisWeights& all, std::int64_t first, std::int64_t count) {
    AxisWeights::Recipe recipe = all.recipe();
    recipe.scaling.first_kept += first;
    recipe.scaling.kept = count;
    return cache_.get(recipe);
  };
  auto action = std::make_shared<ResampleAction>(*this);
  action->across_ = some(*across_, part.left, part.size.width);
  action->down_ = some(*down_, part.top, part.size.height);
  return action;
}

std::size_t ResampleAction::scratch_bytes(int /*threads*/) const {
  const std::size_t ring =
      RowRing::rows_for(*down_) * RowRing::pitch_for(across_->windows().size() * pixel_bytes_);
  const std::size_t widened_rows =
      std::size_t{2} * RowFilters::kMostRows * across_->reach().count * pixel_bytes_;
  return ring + widened_rows + 2 * across_->bytes() + down_->bytes();
}

void ResampleAction::run(const HostCall& call) const {
  const Pictures from = pictures_of(call.input.layout);
  const Pictures to = pictures_of(call.outputs[0].layout);
  const std::size_t source_pitch = from.width * pixel_bytes_;
  const std::size_t target_pitch = to.width * pixel_bytes_;
  const auto filters = make_row_filters(call.input.layout, *across_, *down_, call.scratch);
  const RowRing ring(*down_, target_pitch, call.scratch);
  std::array<const std::uint8_t*, RowFilters::kMostRows> sources{};
  std::array<std::uint8_t*, RowFilters::kMostRows> targets{};
  std::vector<const std::uint8_t*> window_rows(down_->axis().taps);

  for (std::int64_t n = 0; n < from.count; ++n) {
    const std::uint8_t* picture = call.input.data.data() + n * from.height * source_pitch;
    int next_row = 0;
    for (int y = 0; y < to.height; ++y) {
      const math::Window window = down_->windows()[y];
      next_row = std::max(next_row, window.first);
      while (next_row < window.end()) {
        const int rows = std::min(filters->rows_at_once(), down_->reach().end() - next_row);
        for (int i = 0; i < rows; ++i, ++next_row) {
          sources[i] = picture + next_row * source_pitch;
          targets[i] = ring.row(next_row);
        }
        filters->across(std::span(sources).first(rows), targets.data());
      }
      for (int tap = 0; tap < window.count; ++tap) window_rows[tap] = ring.row(window.first + tap);
      filters->down(y, std::span(window_rows).first(window.count),
                    call.outputs[0].data.data() + (n * to.height + y) * target_pitch);
    }
  }
}

}  // namespace warpline
