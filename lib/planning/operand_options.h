#pragma once

#include <string>
#include <variant>

#include "graph/named.h"
#include "warpline/batch.h"

namespace warpline {

/// The files or folders that a step's options name for its operands, each under the name of its port.
inline Named<std::string> operand_paths(const StepOptions& step) {
  Named<std::string> paths;
  std::visit(
      [&](const auto& own) {
        if constexpr (requires { own.with; }) {
          if (!own.with.empty()) paths.set("with", own.with);
        }
        if constexpr (requires { own.reference; }) {
          if (!own.reference.empty()) paths.set("reference", own.reference);
        }
      },
      step);
  return paths;
}

}  // namespace warpline
