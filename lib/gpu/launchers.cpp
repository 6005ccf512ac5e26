#include "gpu/launchers.h"

#include <typeindex>
#include <unordered_map>

#include "ops/convert/convert.h"
#include "ops/dct/dct_action.h"
#include "ops/gather/gather.h"
#include "ops/resize/resample.h"

namespace warpline::gpu {

Launcher launcher_for(const Action& action) {
  static const std::unordered_map<std::type_index, Launcher> launchers = {
      {typeid(ConvertAction), launch_convert},
      {typeid(DctAction), launch_dct},
      {typeid(GatherAction), launch_gather},
      {typeid(ResampleAction), launch_resample},
  };
  return launchers.at(typeid(action));
}

void check_runnable(const CudaDevice& device, const Program& program) {
  for (const Program::Node& node : program.nodes()) {
    if (const auto* transform = dynamic_cast<const DctAction*>(node.action.get()))
      check_dct(device, *transform);
  }
}

}  // namespace warpline::gpu
