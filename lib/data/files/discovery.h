#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "data/input.h"

namespace warpline {

struct Discovery {
  std::vector<Input> inputs;
  std::size_t passed_over = 0;
  bool passed_over_archive = false;
  bool walked_a_folder = false;
};

struct WalkRules {
  /// A folder that is not entered.
  std::string output;
  /// The patterns of `BatchOptions::exclude`.
  std::vector<std::string> exclude;
  std::function<bool(std::string_view path)> is_wanted;
  /// Is told of each file or folder that is left out.
  std::function<void(const std::string& path)> pass_over;
  /// The order of the inputs matters, so 2.png goes before 10.png.
  bool sorts_numbers = false;
};

/// Adds a file as it is named, or walks a folder depth first, in byte order unless it `sorts_numbers`.
void discover_inputs(const std::string& argument, const WalkRules& rules, Discovery& found);

}  // namespace warpline
