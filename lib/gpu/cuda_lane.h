#pragma once

#include <array>

#include "gpu/stream.h"

namespace warpline::gpu {

class CudaLane final : public Lane {
 public:
  CudaLane(CudaDevice& device, int number, Timeline& timeline);

  void process(std::span<Task* const> offered) override;

 private:
  void run(std::span<Task* const> batch);
  void record_times(std::size_t items);
  void record_phases(std::span<const std::size_t> phases);

  Stream stream_;
  int number_;
  Timeline& timeline_;
  /// Before the upload, the compute and the download, and after them.
  std::array<Event, 4> marks_;
  /// After each phase of the compute that had something to do.
  std::vector<Event> phase_ends_;
};

}  // namespace warpline::gpu
