#include "kernels/align/align_kernel.h"

#include <map>
#include <typeindex>

#include "kernels/align/sift_kernel.h"
#include "kernels/homography/fit_kernel.h"
#include "ops/align/align_action.h"
#include "ops/align/aligned_warp.h"
#include "runtime/cuda/stream.h"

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

void launch_align(Stream& stream, Calls<AlignAction> calls) {
  std::vector<Stream::Scratch> work;
  std::vector<math::SiftProblem> sifts;
  std::vector<math::FitProblem> fits;
  std::vector<math::AlignProblem> aligns;
  for (const auto& call : calls) {
    const AlignAction& action = call.action;
    const AlignAction::Problems problems = action.bind(
        call.input->data, call.second->data, work.emplace_back(stream.scratch(action.scratch_bytes(1))).get(),
        {call.outputs[0].data, call.outputs[1].data, call.outputs[2].data});
    sifts.push_back(problems.sift);
    fits.push_back(problems.fit);
    aligns.push_back(problems.align);
  }
  find_features(stream, sifts);
  // The device fills in each table's count.
  auto* tables = const_cast<math::FitProblem*>(stream.upload_all<math::FitProblem>(fits));
  for (std::size_t i = 0; i < aligns.size(); ++i) aligns[i].fit = tables + i;
  const kernels::AlignBatch batch{stream.upload_all<math::AlignProblem>(aligns),
                                  static_cast<int>(aligns.size())};
  check(launch_matching(batch, stream.get()), "launching a kernel");
  // The items of a batch come from one step, so they have its settings.
  const math::FitSettings& settings = fits.front().settings;
  check(launch(kernels::FitBatch{tables, batch.count, settings.is_f64, settings.most_samples,
                                 plenty_of_blocks(stream)},
               stream.get()),
        "launching a kernel");
  check(launch_refinement(batch, stream.get()), "launching a kernel");
}

/// The matrix decides which kernel warps, so the lane waits for it here, while the other lanes keep the
/// device busy.
void launch_aligned_warp(Stream& stream, Calls<AlignedWarpAction> calls) {
  auto* alignments = static_cast<math::Alignment*>(stream.landing(calls.size() * sizeof(math::Alignment)));
  for (std::size_t i = 0; i < calls.size(); ++i)
    stream.download(alignments + i, calls[i].second->data, sizeof(math::Alignment));
  stream.wait();
  std::vector<std::shared_ptr<const Action>> actions;
  std::map<std::type_index, std::vector<DeviceCall<Action>>> groups;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const auto& call = calls[i];
    if (const Action* warp = actions.emplace_back(call.action.resolve(alignments[i])).get()) {
      groups[typeid(*warp)].push_back({*warp, call.input, nullptr, call.outputs, call.failure});
    } else {
      stream.clear(call.outputs[0].data, call.outputs[0].layout.bytes());
    }
  }
  for (const auto& [type, group] : groups) stream.queue_calls(group);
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
