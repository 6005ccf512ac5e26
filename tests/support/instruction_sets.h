#pragma once

#include <hwy/targets.h>

#include <cstdint>

namespace warpline::test {

/// Calls `check` with Highway held to each instruction set that this CPU has.
template <typename Check>
void for_each_instruction_set(Check check) {
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets & -targets);
    hwy::GetChosenTarget().Update(targets & -targets);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

}  // namespace warpline::test
