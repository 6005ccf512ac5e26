#include "engine/level_checks.h"

#include "core/error.h"

namespace warpline {

LevelCheck& LevelChecks::get(const PlannedCheck& planned) {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.format == planned.format && entry.rule == planned.rule) return entry.check;
  }
  return entries_.emplace_back(planned).check;
}

void LevelChecks::conclude(SampleState& sample) const {
  const BatchOptions& options = sample.run.options;
  for (const Entry& entry : entries_) {
    const std::optional<std::string> wreck = entry.check.verdict();
    if (!wreck) continue;
    if (!options.depth && !options.array.type) {
      fail(ErrorCode::mismatch, "{}; keep them with {}, or allow the loss with `depth` 8 or `depth` 16",
           *wreck, entry.format == Format::npy ? message("`dtype` f32") : message("`format` tiff or npy"));
    }
    sample.warn(*wreck);
  }
}

}  // namespace warpline
