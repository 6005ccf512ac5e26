#include <algorithm>

#include "core/message.h"

namespace warpline {

std::string spell_option(std::string_view name) {
  if (name == "output") return "-o";
  std::string flag = fmt::format("--{}", name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

}  // namespace warpline
