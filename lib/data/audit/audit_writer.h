#pragma once

#include <deque>
#include <mutex>

#include "data/audit/set_moments.h"
#include "data/progress.h"
#include "data/reorder_buffer.h"
#include "data/writer.h"

namespace warpline {

/// Writes no file. It tells of the samples in their order, so that the figures of the whole set do not depend
/// on timing. If it looks for duplicates, it tells of all at the end.
class AuditWriter final : public Writer {
 public:
  AuditWriter(Progress& progress, const AuditOptions& options, int threads)
      : progress_(progress), options_(options), threads_(threads) {}

  std::unique_ptr<Sink> open(const Sample& sample) override;
  void finish(const Sample& sample, Ending ending) override;
  void conclude() override;

 private:
  struct Finished {
    /// What it points to may be gone.
    Sample sample;
    Ending ending;
    InputResult result;
  };

  void take(Finished& finished);
  void emit(InputResult result);
  void find_duplicates(int bits, SetAudit& set);

  Progress& progress_;
  AuditOptions options_;
  int threads_;

  AdaptiveMutex mutex_;
  ReorderBuffer<std::unique_ptr<Finished>> waiting_;

  // Only the thread that drains `waiting_` uses the rest.
  /// The latest member of an archive waits until it is known whether more will follow.
  std::optional<InputResult> member_;
  std::deque<InputResult> held_;
  SetMoments moments_;
};

}  // namespace warpline
