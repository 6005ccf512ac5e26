#pragma once

#include <optional>

#include "planning/graph.h"
#include "runtime/cuda.h"

namespace warpline {

// These make a step's operand of the caller's array. Their arguments must outlive its reading.
Operand operand_on_host(const ArrayView& array);
Operand operand_on_device(CallerStream& stream, const ArrayView& array);

/// One operation on arrays in the caller's memory, be that the host's or a device's.
class MemoryOperation {
 public:
  /// The program's results are the step's arrays, or the values that it observes if it gives no array.
  struct Planned {
    Program program;
    Observations observations;
    StepPlan step;

    /// Adds what the step observes to the results, after any arrays, so that it can make its host outputs.
    void observe() { observations = Observations::keep(program, step); }
  };

  /// The second array, if there is one, is the step's only operand. Throws UsageError.
  MemoryOperation(const StepOptions& options, bool has_second, std::uint64_t max_pixels = UINT64_MAX);

  /// The program's operand is not read yet. `parameters` are the sample's own. Throws InputError.
  Planned plan(const Layout& input, std::optional<Operand> second = std::nullopt, std::any parameters = {},
               int threads = 1) const;

 private:
  Graph graph_;
};

}  // namespace warpline
