#include "ops/steps.h"

#include <algorithm>
#include <iterator>
#include <type_traits>
#include <variant>

#include "ops/definition.h"

namespace warpline {
namespace {

template <typename... Options>
std::vector<StepCommand> commands_of_all(std::type_identity<std::variant<Options...>> /*list*/) {
  std::vector<StepCommand> commands;
  (std::ranges::move(commands_for<Options>(), std::back_inserter(commands)), ...);
  std::stable_partition(commands.begin(), commands.end(),
                        [](const StepCommand& command) { return command.family.name.empty(); });
  return commands;
}

}  // namespace

const std::vector<StepCommand>& step_commands() {
  static const std::vector<StepCommand> kCommands = commands_of_all(std::type_identity<StepOptions>());
  return kCommands;
}

OptionFields fields_of_step(const StepOptions& options) {
  return std::visit([](const auto& own) { return fields_of(own); }, options);
}

std::unique_ptr<const Step> make_step(const StepOptions& options, std::uint64_t max_pixels) {
  return std::visit([max_pixels](const auto& own) { return make_step_for(own, max_pixels); }, options);
}

}  // namespace warpline
