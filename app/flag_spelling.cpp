#include "app/program.h"
#include "core/message.h"

namespace warpline {

std::string spell_option(std::string_view name) {
  return app::flag_of(name);
}

}  // namespace warpline
