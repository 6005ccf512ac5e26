#include "core/message.h"

#include "core/text.h"

namespace warpline {

std::string format_message(fmt::string_view text, fmt::format_args arguments) {
  std::string spelled;
  bool is_option = false;
  for (const std::string_view part : split({text.data(), text.size()}, '`')) {
    spelled += is_option ? spell_option(part) : std::string(part);
    is_option = !is_option;
  }
  return fmt::vformat(spelled, arguments);
}

}  // namespace warpline
