#include "kernels/polar/spectrum_kernel.h"

#include "ops/polar/spectrum_action.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

void launch_spectrum(Stream& stream, Calls<SpectrumAction> calls) {
  std::vector<kernels::SpectrumJob> jobs;
  for (const auto& call : calls) {
    const SpectrumAction::Recipe& recipe = call.action.recipe();
    jobs.push_back({spectrum_shape(recipe.points), pictures_of(recipe.points).count, recipe.points.type,
                    recipe.inverse, call.input->data,
                    call.action.bind(call.outputs.front().data, call.outputs.back().data),
                    kernels::AngleScales(recipe.angles)});
  }
  stream.run_by_kind(std::move(jobs));
}

}  // namespace

template <>
Launcher<SpectrumAction> launcher_for() {
  return {launch_spectrum};
}

}  // namespace warpline::gpu
