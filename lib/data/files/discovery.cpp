#include "data/files/discovery.h"

#include <dirent.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/paths.h"
#include "data/files/exclusion.h"
#include "data/tar/member.h"

namespace warpline {
namespace {

struct Entry {
  std::string name;
  unsigned char type;
};

/// DT_DIR for a real folder, DT_REG for a file or a link to one, else something to pass over.
/// What cannot be examined counts as a file, so that it fails by name instead of vanishing.
unsigned char resolved_type(const std::string& path, unsigned char type) {
  struct stat own {};
  if (type == DT_UNKNOWN) type = IFTODT(::lstat(path.c_str(), &own) == 0 ? own.st_mode : S_IFREG);
  if (type != DT_LNK) return type;
  const auto target = status_of(path);
  return !target || target->is_regular ? DT_REG : DT_LNK;
}

class Walker {
 public:
  Walker(const WalkRules& rules, std::size_t relative_start, Discovery& found)
      : rules_(rules), relative_start_(static_cast<std::uint32_t>(relative_start)), found_(found) {}

  void walk(const std::string& folder) {
    std::vector<Entry> entries;
    const auto take = [&](std::string_view name, unsigned char type) {
      entries.push_back({std::string(name), type});
    };
    if (const int error = list_folder(folder, take); error != 0)
      found_.inputs.push_back({folder, relative_start_, error});
    const auto is_before = [this](const std::string& a, const std::string& b) {
      return rules_.sorts_numbers ? ::strverscmp(a.c_str(), b.c_str()) < 0 : a < b;
    };
    std::ranges::sort(entries, is_before, &Entry::name);
    for (const Entry& entry : entries) {
      std::string path = folder + entry.name;
      const unsigned char type = entry.name.starts_with('.') ? static_cast<unsigned char>(DT_UNKNOWN)
                                                             : resolved_type(path, entry.type);
      if (type == DT_DIR && !leaves_out(path, true) && !is_output(path)) {
        walk(path + '/');
      } else if (type == DT_REG && rules_.is_wanted(path) && !leaves_out(path, false)) {
        path.shrink_to_fit();
        found_.inputs.push_back({std::move(path), relative_start_});
      } else {
        ++found_.passed_over;
        if (type == DT_REG && is_archive_name(path)) found_.passed_over_archive = true;
        rules_.pass_over(path);
      }
    }
  }

 private:
  bool leaves_out(std::string_view path, bool is_folder) const {
    return is_excluded(rules_.exclude, path.substr(relative_start_), is_folder);
  }

  /// The output is looked up each time, since another shard may create it during the walk.
  bool is_output(const std::string& folder) const {
    const auto output = status_of(rules_.output);
    const auto status = output ? status_of(folder) : std::nullopt;
    return status && status->id == output->id;
  }

  const WalkRules& rules_;
  std::uint32_t relative_start_;
  Discovery& found_;
};

}  // namespace

void discover_inputs(const std::string& argument, const WalkRules& rules, Discovery& found) {
  const auto status = status_of(argument);
  if (status && status->is_folder) {
    const std::string root = as_folder(argument);
    found.walked_a_folder = true;
    Walker(rules, root.size(), found).walk(root);
  } else {
    const int error = status ? 0 : errno;
    found.inputs.push_back({argument, static_cast<std::uint32_t>(folder_of(argument).size()), error});
  }
}

}  // namespace warpline
