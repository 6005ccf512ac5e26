#pragma once

#include <optional>

#include "planning/graph.h"

namespace warpline {

/// One operation on arrays in the caller's memory, be that the host's or a device's.
class MemoryOperation {
 public:
  /// The program's results are the step's arrays, or the values that it observes if it gives no array.
  struct Planned {
    Program program;
    Observations observations;
  };

  /// The second array, if there is one, is the step's only operand. Throws UsageError.
  MemoryOperation(const StepOptions& options, bool has_second);

  /// The program's operand is not read yet. `parameters` are the sample's own. Throws InputError.
  Planned plan(const Layout& input, std::optional<Operand> second = std::nullopt, std::any parameters = {},
               int threads = 1) const;

 private:
  Graph graph_;
};

}  // namespace warpline
