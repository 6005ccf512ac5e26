#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "app/batch_run.h"
#include "core/error.h"
#include "core/text.h"

namespace warpline::app {

inline constexpr const char* kPixelsGroup = "Pixels";

/// Adds the inputs and the options that every batch command has. `request` must outlive the parser.
void add_batch_flags(CLI::App& command, BatchRequest& request, bool needs_output = true);

/// Refuses any option of `group` that was given; `why` follows its name.
void refuse_group(const CLI::App& command, const std::string& group, std::string_view why);

/// Takes all positional arguments, as literal paths.
CLI::Option* add_paths(CLI::App& command, const std::string& name, std::vector<std::string>& paths,
                       const std::string& help);

/// An option whose one value goes to `take`.
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& value_name,
                       const std::function<void(const std::string&)>& take, const std::string& help);

/// `--with`, the second array, which is `meaning`. `path` must outlive the parser.
CLI::Option* add_with(CLI::App& command, std::string& path, const std::string& meaning);

/// An option that may be repeated. Each value goes to `take`.
CLI::Option* add_values(CLI::App& command, const std::string& name,
                        const std::function<void(const std::string&)>& take, const std::string& help);

/// An option whose value is one of `choices`, in any case. `target` must outlive the parser.
template <typename T, typename Target>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Target& target,
                        const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  std::string listed;
  for (const auto& choice : choices) listed += (listed.empty() ? "" : "|") + choice.first;
  const auto take = [name, listed, choices, &target](const std::string& text) {
    const auto found = std::ranges::find(choices, lower_case(text), &std::pair<std::string, T>::first);
    if (found == choices.end()) refuse("{} {}: expected one of {}", name, text, listed);
    target = found->second;
  };
  return add_value(command, name, listed, take, help);
}

}  // namespace warpline::app
