#include "data/files/transform_files.h"

#include <algorithm>

#include "core/error.h"
#include "core/paths.h"
#include "data/files/transform_file.h"

namespace warpline {
namespace {

bool transforms(const Link& link) {
  return link.traits.transform == TransformRole::forward || link.traits.transform == TransformRole::inverse;
}

bool passes_transform_on(const Link& link) {
  return link.traits.transform == TransformRole::filter || link.traits.yield == Yield::elements;
}

/// The inputs that tell of the transform behind `input`: itself, and the angles of `--with`.
std::vector<std::string> results_read(const Chain& chain, const Input& input) {
  const auto first = std::ranges::find_if(chain, transforms);
  const bool inverts = first != chain.end() && first->traits.transform == TransformRole::inverse;
  if (inverts && first->with) return {input.path, first->with->path_for(input)};
  if (inverts || std::ranges::all_of(chain, passes_transform_on)) return {input.path};
  return {};
}

std::optional<TransformNote> note_beside(const std::string& result) {
  const std::optional<Format> format = format_named_by(extension_of(result));
  const std::optional<std::string> path = format ? transform_file_beside(result) : std::nullopt;
  return path ? read_transform_file(*path, *format) : std::nullopt;
}

bool has_entry(const std::string& path, Format format) try {
  return read_transform_file(path, format).has_value();
} catch (const InputError&) {
  return false;
}

}  // namespace

TransformFile transform_file_written_by(const Chain& chain) {
  for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
    const StepTraits& step = link->traits;
    if (step.transform == TransformRole::forward)
      return step.has_unusual_options ? TransformFile::certain : TransformFile::possible;
    if (!passes_transform_on(*link)) return TransformFile::never;
  }
  return TransformFile::possible;
}

std::vector<std::string> transform_files_read(const Chain& chain, const Input& input) {
  std::vector<std::string> paths;
  for (const std::string& result : results_read(chain, input)) {
    if (auto path = transform_file_beside(result)) paths.push_back(std::move(*path));
  }
  return paths;
}

std::optional<TransformNote> transform_behind(const Chain& chain, const Input& input) {
  std::optional<TransformNote> note;
  for (const std::string& result : results_read(chain, input)) {
    const std::optional<TransformNote> own = note_beside(result);
    if (own && note) note->in_degrees = own->in_degrees;
    if (!note) note = own;
  }
  return note;
}

TransformUpdate::TransformUpdate(std::string path, Format format, const std::optional<std::string>& entry,
                                 const RulesFor& rules)
    : path_(std::move(path)) {
  if (path_.empty()) return;
  static std::array<std::mutex, 1024> stripes;
  lock_ = std::unique_lock(stripes[hash_of(path_) % stripes.size()]);
  text_ = updated_transform_file(path_, format, entry);
  if (text_) return;
  OlderFile older(path_);
  is_stale_ = older.exists() && has_entry(path_, format);
  if (is_stale_ && !rules(path_).allow_replacing(older)) older.refuse();
}

void TransformUpdate::finish() const {
  if (is_stale_ && ::unlink(path_.c_str()) != 0 && errno != ENOENT)
    fail(ErrorCode::write_failed, "cannot remove {}, which no longer holds: {}", path_, errno_text());
}

}  // namespace warpline
