#include "core/message.h"

namespace warpline {

std::string spell_option(std::string_view name) {
  return fmt::format("`{}`", name);
}

}  // namespace warpline
