#include "gpu/launchers.h"

#include <typeindex>
#include <unordered_map>

#include "ops/convert/convert.h"
#include "ops/gather/gather.h"
#include "ops/resize/resample.h"

namespace warpline::gpu {

Launcher launcher_for(const Action& action) {
  static const std::unordered_map<std::type_index, Launcher> launchers = {
      {typeid(ConvertAction), launch_convert},
      {typeid(GatherAction), launch_gather},
      {typeid(ResampleAction), launch_resample},
  };
  return launchers.at(typeid(action));
}

}  // namespace warpline::gpu
