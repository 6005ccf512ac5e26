#include "data/files/transform_files.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/paths.h"
#include "data/files/transform_file.h"

namespace warpline {
namespace {

bool transforms(const Link& link) {
  return link.traits.transform.role == TransformRole::forward ||
         link.traits.transform.role == TransformRole::inverse;
}

bool passes_transform_on(const Link& link) {
  return link.traits.transform.role == TransformRole::filter || link.traits.role() == OutputRole::elements;
}

/// The chain's first transform, if that is an inverse.
const Link* leading_inverse(const Chain& chain) {
  const auto first = std::ranges::find_if(chain, transforms);
  return first != chain.end() && first->traits.transform.role == TransformRole::inverse ? &*first : nullptr;
}

/// A transform file, and the format of the result that it lies beside.
struct Beside {
  Input file;
  Format format;
};

void add_file_beside(const Input& result, std::vector<Beside>& files) {
  const std::optional<Format> format = format_named_by(extension_of(result.path));
  if (!format) return;
  for (std::string& name : transform_names_for(result.path)) {
    if (result.held && result.held->transform_file)
      return files.push_back(
          {{.path = name, .held = std::make_shared<Held>(Held{*result.held->transform_file})}, *format});
    if (!result.held && is_taken(name)) return files.push_back({{std::move(name)}, *format});
  }
}

/// The files that tell of the transform behind `input`: its own, and that of the angles which come with it.
std::vector<Beside> files_beside(const Chain& chain, const Input& input) {
  std::vector<Beside> files;
  if (reads_transform_files(chain)) add_file_beside(input, files);
  if (const Link* inverse = leading_inverse(chain); inverse != nullptr && !inverse->operands.empty())
    add_file_beside({inverse->operands.front().path_for(input.relative())}, files);
  return files;
}

bool has_entry(const TransformEntry& entry) try {
  return read_transform_file({entry.file.path}, entry.file.format).has_value();
} catch (const InputError&) {
  return false;
}

}  // namespace

TransformFile transform_file_written_by(const Chain& chain) {
  for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
    const StepTraits& step = link->traits;
    if (step.transform.role == TransformRole::forward)
      return step.transform.has_unusual_options ? TransformFile::certain : TransformFile::possible;
    if (!passes_transform_on(*link)) return TransformFile::never;
  }
  return TransformFile::possible;
}

bool reads_transform_files(const Chain& chain) {
  return leading_inverse(chain) != nullptr || std::ranges::all_of(chain, passes_transform_on);
}

std::vector<std::string> transform_files_read(const Chain& chain, const Input& input) {
  std::vector<std::string> paths;
  for (Beside& beside : files_beside(chain, input)) paths.push_back(std::move(beside.file.path));
  return paths;
}

std::optional<TransformNote> transform_behind(const Chain& chain, const Input& input) {
  std::optional<TransformNote> note;
  for (const Beside& beside : files_beside(chain, input)) {
    const std::optional<TransformNote> own = read_transform_file(beside.file, beside.format);
    if (own && note) note->in_degrees = own->in_degrees;
    if (!note) note = own;
  }
  return note;
}

TransformUpdate::TransformUpdate(std::vector<TransformEntry> entries, const RulesFor& rules) {
  // Each path has one of these locks. They are taken in order, so that no two threads wait for each other.
  static std::array<std::mutex, 1024> stripes;
  std::set<std::size_t> needed;
  for (const TransformEntry& entry : entries) needed.insert(hash_of(entry.file.path) % stripes.size());
  for (const std::size_t stripe : needed) locks_.emplace_back(stripes[stripe]);

  for (const std::span<const TransformEntry> changes : by_transform_file(entries)) {
    const Output& file = changes.front().file;
    if (std::optional<std::string> text = transform_file_text(changes, true)) {
      files_.push_back({file, std::move(*text)});
    } else if (OlderFile older(file.path); older.exists() && std::ranges::any_of(changes, has_entry)) {
      if (!rules(file.path).allow_replacing(older)) older.refuse();
      stale_paths_.push_back(file.path);
    }
  }
}

void TransformUpdate::finish() const {
  for (const std::string& path : stale_paths_) {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT)
      fail(ErrorCode::write_failed, "cannot remove {}, which no longer holds: {}", path, errno_text());
  }
}

}  // namespace warpline
