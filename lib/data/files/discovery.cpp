#include "data/files/discovery.h"

#include <dirent.h>

#include <algorithm>
#include <cerrno>
#include <numeric>

#include "core/paths.h"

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
  Walker(const std::string& output, const NameFilter& is_wanted) : output_(output), is_wanted_(is_wanted) {}

  void add(const std::string& argument) {
    const auto status = status_of(argument);
    if (status && status->is_folder) {
      const std::string root = as_folder(argument);
      found_.walked_a_folder = true;
      walk(root, static_cast<std::uint32_t>(root.size()));
    } else {
      const int error = status ? 0 : errno;
      found_.inputs.push_back({argument, static_cast<std::uint32_t>(folder_of(argument).size()), error});
    }
  }

  Discovery take() { return std::move(found_); }

 private:
  void walk(const std::string& folder, std::uint32_t relative_start) {
    std::vector<Entry> entries;
    const auto take = [&](std::string_view name, unsigned char type) {
      entries.push_back({std::string(name), type});
    };
    if (const int error = list_folder(folder, take); error != 0)
      found_.inputs.push_back({folder, relative_start, error});
    std::ranges::sort(entries, {}, &Entry::name);
    for (const Entry& entry : entries) {
      std::string path = folder + entry.name;
      const unsigned char type = entry.name.starts_with('.') ? static_cast<unsigned char>(DT_UNKNOWN)
                                                             : resolved_type(path, entry.type);
      if (type == DT_DIR && !is_output(path)) {
        walk(path + '/', relative_start);
      } else if (type == DT_REG && is_wanted_(entry.name)) {
        path.shrink_to_fit();
        found_.inputs.push_back({std::move(path), relative_start});
      } else {
        ++found_.passed_over;
      }
    }
  }

  /// The output is looked up each time, since another shard may create it during the walk.
  bool is_output(const std::string& folder) const {
    const auto output = status_of(output_);
    const auto status = output ? status_of(folder) : std::nullopt;
    return status && status->id == output->id;
  }

  const std::string& output_;
  const NameFilter& is_wanted_;
  Discovery found_;
};

}  // namespace

Indices all_of(const std::vector<Input>& inputs) {
  Indices all(inputs.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Discovery discover_inputs(const std::vector<std::string>& arguments, const std::string& output,
                          const NameFilter& is_wanted) {
  Walker walker(output, is_wanted);
  for (const std::string& argument : arguments) walker.add(argument);
  return walker.take();
}

}  // namespace warpline
