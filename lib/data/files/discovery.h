#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace warpline {

struct Input {
  std::string path;
  /// Where the part of `path` that is mirrored under the output folder begins.
  std::uint32_t relative_start = 0;
  /// The `errno` with which a named file, or the listing of a folder, failed; else 0.
  int error = 0;
  /// Or the mirrored path itself, where `path` does not end in it.
  std::shared_ptr<const std::string> mirrored = nullptr;

  std::string_view relative() const {
    return mirrored ? std::string_view(*mirrored) : std::string_view(path).substr(relative_start);
  }
};

/// Places in a list of inputs.
using Indices = std::vector<std::size_t>;

Indices all_of(const std::vector<Input>& inputs);

struct Discovery {
  std::vector<Input> inputs;
  std::size_t passed_over = 0;
  bool walked_a_folder = false;
};

using NameFilter = std::function<bool(std::string_view file_name)>;

/// Takes files as they are named, and walks folders depth first in byte order, keeping out of `output`.
Discovery discover_inputs(const std::vector<std::string>& arguments, const std::string& output,
                          const NameFilter& is_wanted);

}  // namespace warpline
