#include "data/files/boxed_inputs.h"

#include <algorithm>
#include <set>

#include "core/paths.h"
#include "planning/input_folders.h"

namespace warpline {

void match_boxes(const BoxTable& table, const BatchOptions& options, const WalkRules& rules,
                 Discovery& found) {
  std::set<std::string, std::less<>> matched;
  std::erase_if(found.inputs, [&](Input& input) {
    if (input.is_archive) return false;
    const std::size_t boxes = table.boxes_of(input.relative()).size();
    if (boxes == 0 && input.error == 0) {
      ++found.passed_over;
      rules.pass_over(input.path);
      return true;
    }
    matched.insert(BoxTable::plain_path(input.relative()));
    input.pages = static_cast<std::uint32_t>(std::max<std::size_t>(boxes, 1));
    return false;
  });
  // An archive's members are not known yet, and one table often serves many archives.
  if (std::ranges::any_of(found.inputs, &Input::is_archive)) return;

  const std::set<std::string> folders = input_folders(options);
  for (const auto& [name, boxes] : table.files()) {
    const std::string& path = name;
    if (matched.contains(path) || BoxTable::may_be_comment(path)) continue;
    const bool is_outside = path.starts_with('/') || path.starts_with("../");
    const auto holds_it = [&](const std::string& folder) {
      const auto status = status_of(folder + path);
      return status && !status->is_folder;
    };
    if (!is_outside && std::ranges::any_of(folders, holds_it)) continue;
    const std::string folder = folders.size() == 1 && !is_outside ? *folders.begin() : "";
    found.inputs.push_back({folder + path, static_cast<std::uint32_t>(folder.size()), Input::kListedOnly});
  }
}

}  // namespace warpline
