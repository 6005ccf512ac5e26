#include "kernels/align/align_kernel.h"

#include "kernels/align/sift_kernel.h"
#include "kernels/homography/fit_kernel.h"
#include "ops/align/align_action.h"
#include "ops/align/aligned_warp.h"
#include "runtime/cuda/stage_runner.h"

namespace warpline::gpu {
namespace {

void find_features(Stream& stream, const std::vector<math::SiftProblem>& problems) {
  using math::ScaleSpace;
  std::vector<kernels::SiftBaseJob> bases;
  std::vector<kernels::ExtremaJob> extrema;
  for (const math::SiftProblem& problem : problems) {
    if (problem.space.octaves > 0) bases.push_back({problem.space});
    for (int octave = 0; octave < problem.space.octaves; ++octave) extrema.push_back({problem, octave});
  }
  stream.run(bases);
  for (int octave = 0; octave < ScaleSpace::kMostOctaves; ++octave) {
    for (int level = octave == 0 ? 0 : 1; level < ScaleSpace::kLevels; ++level) {
      std::vector<kernels::BlurJob> blurs;
      for (const math::SiftProblem& problem : problems) {
        if (octave < problem.space.octaves) blurs.push_back({problem.space.blur_for(octave, level)});
      }
      stream.run_by_kind(std::move(blurs));
    }
  }
  const kernels::SiftBatch batch{stream.upload_all<math::SiftProblem>(problems),
                                 static_cast<int>(problems.size())};
  check(launch_begin_detection(batch, stream.get()), "launching a kernel");
  stream.run(extrema);
  check(launch_description(batch, stream.get()), "launching a kernel");
}

class DeviceWorkbench final : public Workbench {
 public:
  explicit DeviceWorkbench(Stream& stream) : stream_(stream), runner_(stream) {}
  DeviceWorkbench(const DeviceWorkbench&) = delete;
  DeviceWorkbench& operator=(const DeviceWorkbench&) = delete;
  // After an exception, copies may still be on their way into memory that is about to go.
  ~DeviceWorkbench() override {
    if (!landing_.empty()) check_later(cudaStreamSynchronize(stream_.get()));
  }

  std::shared_ptr<void> allocate(std::size_t bytes) override { return stream_.scratch(bytes); }
  void store(void* destination, ByteView bytes) override { stream_.copy_through_staging(destination, bytes); }

  Buffer fetch(const void* source, std::size_t bytes) override {
    const Buffer& pinned = landing_.emplace_back(stream_.device().staging().allocate(bytes));
    stream_.download(pinned.data(), source, bytes);
    return pinned;
  }

  void wait() override {
    stream_.wait();
    landing_.clear();
  }

  void run(const std::vector<math::LevelJob>& jobs) override {
    runner_.run(math::Averaging(), jobs);
    std::vector<kernels::BlurJob> blurs(jobs.size());
    std::ranges::transform(jobs, blurs.begin(),
                           [](const math::LevelJob& job) { return kernels::BlurJob{job.blur()}; });
    stream_.run_by_kind(std::move(blurs));
  }

  void run(const std::vector<math::TileJob>& jobs) override { runner_.run(math::TileComparison(), jobs); }
  void run(const math::StarCellJob& job) override { runner_.run(math::StarSearch(), std::vector{job}); }
  void run(const math::StarCentreJob& job) override { runner_.run(math::StarCentring(), std::vector{job}); }

  void run(const std::vector<FeatureProblems>& jobs) override {
    std::vector<math::SiftProblem> sifts;
    std::vector<math::FitProblem> fits;
    std::vector<math::AlignProblem> aligns;
    for (const FeatureProblems& job : jobs) {
      sifts.push_back(job.sift);
      fits.push_back(job.fit);
      aligns.push_back(job.align);
    }
    find_features(stream_, sifts);
    // The device fills in each table's count.
    auto* tables = const_cast<math::FitProblem*>(stream_.upload_all<math::FitProblem>(fits));
    for (std::size_t i = 0; i < aligns.size(); ++i) aligns[i].fit = tables + i;
    const kernels::AlignBatch batch{stream_.upload_all<math::AlignProblem>(aligns),
                                    static_cast<int>(aligns.size())};
    check(launch_matching(batch, stream_.get()), "launching a kernel");
    const math::FitSettings& settings = fits.front().settings;
    check(launch(kernels::FitBatch{tables, batch.count, settings.is_f64, settings.most_samples,
                                   settings.stands_alone, plenty_of_blocks(stream_)},
                 stream_.get()),
          "launching a kernel");
    check(launch_refinement(batch, stream_.get()), "launching a kernel");
  }

 private:
  Stream& stream_;
  StageRunner runner_;
  std::vector<Buffer> landing_;
};

/// The lane waits for the device between the steps, while the other lanes keep that busy. The items of a
/// batch come from one step, so they have its settings.
void launch_align(Stream& stream, Calls<AlignAction> calls) {
  std::vector<AlignTask> tasks;
  for (const auto& call : calls)
    tasks.push_back(call.action.bind(call.input->data, call.second->data, call.second->on_host,
                                     {call.outputs[0].data, call.outputs[1].data, call.outputs[2].data}));
  DeviceWorkbench bench(stream);
  align_all(bench, tasks);
}

/// The matrix decides which kernel warps, so the lane waits for it here.
void launch_aligned_warp(Stream& stream, Calls<AlignedWarpAction> calls) {
  auto* alignments = static_cast<AlignResult*>(stream.landing(calls.size() * sizeof(AlignResult)));
  for (std::size_t i = 0; i < calls.size(); ++i)
    stream.download(alignments + i, calls[i].second->data, sizeof(AlignResult));
  stream.wait();
  std::vector<std::shared_ptr<const Action>> actions;
  std::vector<DeviceCall<Action>> warps;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const auto& call = calls[i];
    if (const Action* warp = actions.emplace_back(call.action.resolve(alignments[i])).get()) {
      warps.push_back({*warp, call.input, nullptr, call.outputs, call.failure});
    } else {
      stream.clear(call.outputs[0].data, call.outputs[0].layout.bytes());
    }
  }
  if (!warps.empty()) stream.queue_calls(warps);
}

}  // namespace

template <>
Launcher<AlignAction> launcher_for() {
  return {launch_align};
}

template <>
Launcher<AlignedWarpAction> launcher_for() {
  return {launch_aligned_warp};
}

}  // namespace warpline::gpu
