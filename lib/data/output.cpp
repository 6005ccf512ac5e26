#include "data/output.h"

namespace warpline {

OutputDetails details_of(const Output& output, const Placements& placements) {
  const auto found = placements.find(output.key);
  if (found == placements.end()) return {output.path, output.bytes};
  const Placement& placement = found->second;
  return {output.path, output.bytes, placement.size.width, placement.size.height,
          placement.awaits_record ? std::nullopt : placement.matrix};
}

}  // namespace warpline
