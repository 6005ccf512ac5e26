#pragma once

#include "ops/align/workbench.h"

namespace warpline {

/// Works at once, in the best instruction set of this CPU. The results do not depend on `threads`.
class HostWorkbench final : public Workbench {
 public:
  HostWorkbench(Allocator& memory, int threads) : memory_(memory), threads_(threads) {}

  std::shared_ptr<void> allocate(std::size_t bytes) override;
  void store(void* destination, ByteView bytes) override;
  Buffer fetch(const void* source, std::size_t bytes) override;
  void wait() override {}

  void run(const std::vector<math::LevelJob>& jobs) override;
  void run(const std::vector<math::TileJob>& jobs) override;
  void run(const std::vector<FeatureProblems>& jobs) override;
  void run(const math::StarCellJob& job) override;
  void run(const math::StarCentreJob& job) override;

 private:
  Allocator& memory_;
  int threads_;
};

}  // namespace warpline
