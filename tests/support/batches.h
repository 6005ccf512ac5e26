#pragma once

#include <cstdio>
#include <cstdlib>

#include "runtime/cuda.h"
#include "tests/support/catch.h"
#include "tests/support/pictures.h"

namespace warpline::test {

/// Where there is no GPU the whole program counts as skipped, unless WARPLINE_REQUIRE_GPU is set.
inline Device& gpu() {
  if (const CudaGpus found = cuda_gpus(); found.gpus.empty()) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs
    if (std::getenv("WARPLINE_REQUIRE_GPU") != nullptr)
      FAIL("WARPLINE_REQUIRE_GPU is set, but " << found.why_none);
    std::printf("skipped: %s\n", found.why_none.c_str());
    std::fflush(stdout);
    std::_Exit(77);
  }
  static const auto device = start_cuda_device(0, SIZE_MAX);
  return *device;
}

/// Equal layouts, and integers within 1 or floats within a relative L2 error of 1e-6 (f32) or 1e-14 (f64).
inline bool nearly_same(const Payload& actual, const Payload& expected) {
  if (actual.layout != expected.layout) return false;
  double error = 0;
  double norm = 0;
  double worst = 0;
  const ElementType type = real_type_of(expected.layout.type);
  math::visit_sample_type(type, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    for (std::size_t i = 0; i < expected.data.size() / sizeof(T); ++i) {
      const double value = expected.data.as<T>()[i];
      const double difference = std::abs(value - actual.data.as<T>()[i]);
      error += difference * difference;
      norm += value * value;
      worst = std::max(worst, difference);
    }
  });
  return is_float(type) ? std::sqrt(error) <= (type == ElementType::f32 ? 1e-6 : 1e-14) * std::sqrt(norm)
                        : worst <= 1;
}

class Batches {
 public:
  void process(std::vector<Task>& tasks) {
    std::vector<Task*> batch(tasks.size());
    std::ranges::transform(tasks, batch.begin(), [](Task& task) { return &task; });
    lane_->process(batch);
  }

  void check_against_host(std::vector<Task> tasks,
                          bool (*agree)(const Payload&, const Payload&) = same_bytes) {
    process(tasks);
    for (const Task& task : tasks) {
      INFO(name_of(task.input.layout.type)
           << to_string(task.input.layout.shape) << " to " << to_string(task.results.at(0).layout.shape));
      CHECK(task.status == Task::Status::done);
      CHECK(std::ranges::equal(task.results, task.program.run(task.input, heap()), agree));
    }
  }

 private:
  Timeline timeline_{false};
  std::unique_ptr<Lane> lane_ = gpu().open_lane(0, timeline_);
};

}  // namespace warpline::test
