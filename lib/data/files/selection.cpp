#include "data/files/selection.h"

#include <cerrno>
#include <unordered_map>

#include "core/digest.h"
#include "core/error.h"
#include "core/paths.h"
#include "core/text.h"

namespace warpline {
namespace {

/// The way from `root` down to `folder`: as spelled, so that a link in the root may lead anywhere; or else
/// through links, so that the root may be spelled in two ways.
std::optional<std::string> way_down(const std::string& root, const std::string& folder) {
  for (const auto resolve : {tidied_folder, real_path_of}) {
    const std::string top = as_folder(resolve(root));
    const std::string bottom = as_folder(resolve(folder));
    if (bottom.starts_with(top)) return bottom.substr(top.size());
  }
  return std::nullopt;
}

}  // namespace

void add_listed_inputs(std::vector<std::string> paths, const std::string& root, Discovery& found) {
  if (const auto status = status_of(root); !status || !status->is_folder)
    refuse("`root` {}: not a folder", root);
  std::unordered_map<std::string, std::optional<std::string>> ways;
  for (std::string& path : paths) {
    const auto status = status_of(path);
    Input input{std::move(path), 0, status ? 0 : errno};
    if (status && status->is_folder) {
      ++found.passed_over;
      continue;
    }
    const auto [entry, is_new] = ways.try_emplace(std::string(folder_of(input.path)));
    auto& [folder, way] = *entry;
    if (is_new) way = way_down(root, folder);
    if (!way) {
      refuse(
          "`files_from`: {} lies outside {}; entries are read from the working folder, and `root` must hold "
          "them all",
          input.path, root == "." ? "the working folder" : message("`root` ") + root);
    }
    if (folder.ends_with(*way)) {
      input.relative_start = static_cast<std::uint32_t>(folder.size() - way->size());
    } else {
      input.mirrored = std::make_shared<std::string>(*way + std::string(file_name_of(input.path)));
    }
    found.inputs.push_back(std::move(input));
  }
}

bool is_in_shard(const Input& input, Shard shard) {
  return hash_of(input.relative()) % shard.count == shard.index;
}

bool is_shard_name(std::string_view name) {
  const std::vector<std::string_view> words = split(name, '-');
  return words.size() == 3 && parse_number<std::uint64_t>(words[0]) && words[1] == "of" &&
         parse_number<std::uint64_t>(words[2]);
}

std::string name_of(Shard shard) {
  return fmt::format("{}-of-{}", shard.index, shard.count);
}

}  // namespace warpline
