#include "runtime/cuda/launchers.h"

#include <typeindex>
#include <unordered_map>

#include "ops/align/align_action.h"
#include "ops/align/aligned_warp.h"
#include "ops/convert/convert.h"
#include "ops/dct/dct_action.h"
#include "ops/gather/gather.h"
#include "ops/homography/fit_action.h"
#include "ops/polar/gradient_action.h"
#include "ops/polar/spectrum_action.h"
#include "ops/resize/resample.h"
#include "ops/tensor/argmax.h"
#include "ops/tensor/boxes.h"
#include "ops/tensor/multiply.h"
#include "ops/tensor/runs_action.h"
#include "ops/tensor/transpose.h"
#include "ops/warp/plain_warp.h"
#include "ops/warp/warp.h"

namespace warpline::gpu {
namespace {

struct Entry {
  Launcher launch;
  void (*check)(const CudaDevice&, const Action&) = nullptr;
};

const Entry& entry_for(const Action& action) {
  static const std::unordered_map<std::type_index, Entry> entries = {
      {typeid(AlignAction), {launch_align}},
      {typeid(AlignedWarpAction), {launch_aligned_warp}},
      {typeid(ArgmaxAction), {launch_argmax}},
      {typeid(BoxesAction), {launch_boxes}},
      {typeid(ConvertAction), {launch_convert}},
      {typeid(DctAction), {launch_dct, check_dct}},
      {typeid(FieldAction), {launch_field}},
      {typeid(FitAction), {launch_fit}},
      {typeid(GatherAction), {launch_gather}},
      {typeid(GradientAction), {launch_gradient}},
      {typeid(MultiplyAction), {launch_multiply}},
      {typeid(PlainWarpAction), {launch_plain_warp}},
      {typeid(ResampleAction), {launch_resample}},
      {typeid(RunsAction), {launch_runs}},
      {typeid(SpectrumAction), {launch_spectrum, check_spectrum}},
      {typeid(TransposeAction), {launch_transpose}},
      {typeid(WarpAction), {launch_warp}},
  };
  return entries.at(typeid(action));
}

}  // namespace

Launcher launcher_for(const Action& action) {
  return entry_for(action).launch;
}

void check_runnable(const CudaDevice& device, const Program& program) {
  for (const Program::Node& node : program.nodes()) {
    if (const auto check = entry_for(*node.action).check) check(device, *node.action);
  }
}

}  // namespace warpline::gpu
