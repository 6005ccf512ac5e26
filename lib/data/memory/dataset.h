#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/input.h"

namespace warpline {

/// One sample that can be read at any time, and holds no file open meanwhile.
struct Item {
  /// Where a member of an archive lies.
  struct Stretch {
    /// The archive's path is this many of the first bytes of the item's name.
    std::size_t path_length;
    std::uint64_t start;
    std::uint64_t size;
  };

  /// This is the path of a file, "in.tar/a.jpg" for a member, or else what messages call the item.
  std::string name;
  std::optional<Stretch> stretch = std::nullopt;
  /// It is set for bytes or an array in memory.
  std::shared_ptr<const Held> held = nullptr;

  /// Throws InputError.
  Input open() const;
};

using Dataset = std::vector<Item>;

struct ListedMember {
  /// The name as it would be unpacked.
  std::string name;
  std::uint64_t start;
  std::uint64_t size;
};

/// Lists the files in a tar archive by reading their headers. Throws InputError, also for a bad member.
std::vector<ListedMember> list_members(const std::string& path);

}  // namespace warpline
