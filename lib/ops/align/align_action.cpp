#include "ops/align/align_action.h"

#include "ops/align/host_workbench.h"

namespace warpline {

std::vector<Layout> AlignAction::outputs() {
  return {{ElementType::u64, {sizeof(AlignResult) / sizeof(std::uint64_t)}},
          {ElementType::f64, {AlignTask::kMostMatches, 4}},
          {ElementType::u8, {AlignTask::kMostMatches}}};
}

AlignTask AlignAction::bind(const void* picture, const void* reference, const void* reference_on_host,
                            const std::array<void*, 3>& results) const {
  return {settings_,
          plane_of(picture, picture_),
          reference_,
          reference,
          PreparedReference::stars_in(reference_on_host),
          static_cast<AlignResult*>(results[0]),
          static_cast<double*>(results[1]),
          static_cast<std::uint8_t*>(results[2])};
}

void AlignAction::run(const HostCall& call) const {
  HostWorkbench bench(call.scratch, call.threads);
  align_all(bench, std::array{bind(call.input.data.data(), call.second.data.data(), call.second.data.data(),
                                   {call.outputs[0].data.data(), call.outputs[1].data.data(),
                                    call.outputs[2].data.data()})});
}

}  // namespace warpline
