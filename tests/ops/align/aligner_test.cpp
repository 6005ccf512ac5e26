#include "ops/align/aligner.h"

#include <sys/mman.h>

#include <cstring>
#include <functional>

#include "ops/align/host_sift.h"
#include "ops/align/host_workbench.h"
#include "ops/align/overlap.h"
#include "ops/homography/fit_action.h"
#include "tests/support/catch.h"
#include "tests/support/spots.h"
#include "tests/support/stages.h"

namespace warpline::test {
namespace {

/// Keeps to the least that a Workbench promises, as a GPU does. The host faults if it touches the memory,
/// which holds rubbish until it is written and again once it is freed. Nothing runs before a `wait`, and then
/// the GPU's own stages do.
class RemoteWorkbench final : public Workbench {
 public:
  RemoteWorkbench() { REQUIRE(memory_ != MAP_FAILED); }
  RemoteWorkbench(const RemoteWorkbench&) = delete;
  RemoteWorkbench& operator=(const RemoteWorkbench&) = delete;
  ~RemoteWorkbench() override { munmap(memory_, kBytes); }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    void* data = static_cast<std::uint8_t*>(memory_) + used_;
    used_ += round_up<std::size_t>(bytes, 16);
    if (used_ > kBytes) throw std::bad_alloc();
    const auto spoil = [this, bytes](void* block) {
      queue_.emplace_back([=] { std::memset(block, 0x7E, bytes); });
    };
    spoil(data);
    return {data, spoil};
  }

  void store(void* destination, ByteView bytes) override {
    queue_.emplace_back(
        [this, destination, copy = Bytes(bytes.begin(), bytes.end())] { host_.store(destination, copy); });
  }

  Buffer fetch(const void* source, std::size_t bytes) override {
    Buffer landing = dirty_memory().allocate(bytes);
    queue_.emplace_back([=] { std::memcpy(landing.data(), source, bytes); });
    return landing;
  }

  void wait() override {
    REQUIRE(mprotect(memory_, kBytes, PROT_READ | PROT_WRITE) == 0);
    for (const auto& work : std::exchange(queue_, {})) work();
    REQUIRE(mprotect(memory_, kBytes, PROT_NONE) == 0);
  }

  void run(const std::vector<math::LevelJob>& jobs) override {
    queue_stages(math::Averaging(), jobs);
    for (const math::LevelJob& job : jobs) queue_.emplace_back([job] { blur_on_host(job.blur(), 1); });
  }
  void run(const std::vector<math::TileJob>& jobs) override { queue_stages(math::TileComparison(), jobs); }
  void run(const math::StarCellJob& job) override { queue_stages(math::StarSearch(), std::vector{job}); }
  void run(const math::StarCentreJob& job) override { queue_stages(math::StarCentring(), std::vector{job}); }
  void run(const std::vector<FeatureProblems>& jobs) override {
    queue_.emplace_back([this, jobs] { host_.run(jobs); });
  }

 private:
  static constexpr std::size_t kBytes = 256 * kMiB;

  /// CUDA refuses a launch of no blocks.
  template <typename Stage, typename Job>
  void queue_stages(math::Stages<Stage> stages, std::vector<Job> jobs) {
    REQUIRE(std::ranges::any_of(jobs, [](const Job& job) { return Stage::groups(job) > 0; }));
    std::ranges::reverse(jobs);
    queue_.emplace_back([stages, jobs] { TestRunner().run(stages, jobs); });
  }

  void* memory_ = mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  std::size_t used_ = 0;
  HostWorkbench host_{heap(), 1};
  std::vector<std::function<void()>> queue_;
};

std::vector<AlignResult> aligned_on(Workbench& bench, const Payload& reference,
                                    std::span<const Payload> pictures) {
  std::vector<std::shared_ptr<void>> memory;
  const auto allocate = [&](std::size_t bytes) { return memory.emplace_back(bench.allocate(bytes)).get(); };
  const auto upload = [&](const Buffer& bytes) {
    void* data = allocate(bytes.size());
    bench.store(data, bytes.view());
    return data;
  };
  AlignSettings settings{fit_settings({}), std::nullopt, Matching::automatic};
  settings.fit.stands_alone = false;
  const PreparedReference form{{.size = pictures_of(reference.layout).size()}};
  const Buffer on_host = form.make(reference, {}, settings.matching, 1);
  const void* prepared = upload(on_host);
  auto* results = static_cast<AlignResult*>(allocate(pictures.size() * sizeof(AlignResult)));
  std::vector<AlignTask> tasks;
  for (const Payload& picture : pictures) {
    tasks.push_back({settings, plane_of(upload(picture.data), pictures_of(picture.layout).size()), form,
                     prepared, PreparedReference::stars_in(on_host.data()), results + tasks.size(),
                     static_cast<double*>(allocate(4 * sizeof(double) * AlignTask::kMostMatches)),
                     static_cast<std::uint8_t*>(allocate(AlignTask::kMostMatches))});
  }
  align_all(bench, tasks);
  return bench.read(results, tasks.size());
}

}  // namespace

TEST_CASE("each way of matching finds the truth with the stages and the memory of a GPU") {
  const Matching way = GENERATE(Matching::features, Matching::intensity, Matching::stars);
  const Spots spots = spots_for(way);
  const Payload reference = spots.view({320, 240}, 0, 0);
  const std::vector<Point> shifts = {{6.4, -3.1}, {20.25, 31.5}};
  const std::vector<Payload> pictures = {
      spots.view({317, 236}, shifts[0].x, shifts[0].y), spots.view({281, 203}, shifts[1].x, shifts[1].y),
      spots.view({90, 70}, 900, 0), spots.view({7, 9}, 0, 0), spots.view({1, 1}, 0, 0)};
  RemoteWorkbench remote;
  HostWorkbench host(heap(), 1);
  const std::vector<AlignResult> found = aligned_on(remote, reference, pictures);
  const std::vector<AlignResult> expected = aligned_on(host, reference, pictures);
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    CAPTURE(way, i);
    CHECK(found[i].fit.verdict == expected[i].fit.verdict);
    REQUIRE((found[i].fit.verdict == math::Verdict::reliable) == (i < shifts.size()));
    if (i >= shifts.size()) continue;
    const Overlap overlap({320, 240}, pictures_of(pictures[i].layout).size(), found[i].fit.matrix);
    CHECK(found[i].match == way);
    CHECK(overlap.distance_to(translation(shifts[i].x, shifts[i].y)) <
          std::clamp(3 * found[i].fit.error, 0.05, 1.0));
    CHECK(overlap.distance_to(expected[i].fit.matrix) < 0.01);
  }
}

}  // namespace warpline::test
