#include "engine/transform_files.h"

#include <algorithm>

#include "core/error.h"
#include "io/transform_file.h"

namespace warpline {
namespace {

bool transforms(const Link& link) {
  return link.traits.transform == TransformRole::forward || link.traits.transform == TransformRole::inverse;
}

bool only_filters(const Chain& chain) {
  return std::ranges::all_of(chain,
                             [](const Link& link) { return link.traits.transform == TransformRole::filter; });
}

}  // namespace

TransformFile transform_file_written_by(const Chain& chain) {
  for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
    const StepTraits& step = link->traits;
    if (step.transform == TransformRole::forward)
      return step.has_unusual_options ? TransformFile::certain : TransformFile::possible;
    if (step.transform != TransformRole::filter && step.yield != Yield::elements) return TransformFile::never;
  }
  return only_filters(chain) ? TransformFile::possible : TransformFile::never;
}

std::vector<std::string> transform_files_read(const Chain& chain, const Input& input) {
  const auto first = std::ranges::find_if(chain, transforms);
  const bool inverts = first != chain.end() && first->traits.transform == TransformRole::inverse;
  std::vector<std::string> paths;
  if (!inverts && !only_filters(chain)) return paths;
  if (auto own = transform_file_beside(input.path)) paths.push_back(std::move(*own));
  if (auto angles =
          inverts && first->with ? transform_file_beside(first->with->path_for(input)) : std::nullopt)
    paths.push_back(std::move(*angles));
  return paths;
}

std::optional<TransformNote> transform_behind(const Chain& chain, const Input& input) {
  const std::vector<std::string> paths = transform_files_read(chain, input);
  if (paths.empty()) return std::nullopt;
  TransformNote note = read_transform_file(paths.front());
  if (paths.size() > 1) note.in_degrees = read_transform_file(paths.back()).in_degrees;
  return note;
}

bool is_stale_transform_file(const std::string& path, const WriteRules& rules) {
  OlderFile older(path);
  if (!older.exists()) return false;
  try {
    read_transform_file(path);
  } catch (const InputError&) {
    return false;
  }
  if (!rules.allow_replacing(older)) older.refuse();
  return true;
}

void remove_stale_transform_file(const std::string& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT)
    fail(ErrorCode::write_failed, "cannot remove {}, which no longer holds: {}", path, errno_text());
}

}  // namespace warpline
