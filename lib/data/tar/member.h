#pragma once

#include "core/message.h"
#include "core/paths.h"
#include "core/text.h"
#include "data/input.h"
#include "data/progress.h"
#include "warpline/batch.h"

struct archive_entry;

namespace warpline {

inline constexpr std::size_t kTarBlockBytes = 512;
inline constexpr std::string_view kNothingInArchive = "it has no member that this command reads";

/// One member of a tar archive.
struct Member {
  /// Its `relative` path is the member's name, and it holds the content.
  Input input;
  /// The header has the member's owner, mode, time and any link.
  std::shared_ptr<archive_entry> header;
  bool is_regular = false;
  /// This is set for a hard link. Such a member counts as regular if the content of its target could be
  /// found.
  std::string link_target;
};

inline bool is_archive_name(std::string_view path) {
  return lower_case(extension_of(path)) == "tar";
}

/// Whether the bytes start with the header of a POSIX or GNU tar. Throws InputError.
inline bool starts_as_archive(const InputFile& content) {
  constexpr std::size_t kMagicOffset = 257;
  std::string magic(6, 0);
  if (content.size() < kTarBlockBytes) return false;
  content.read(kMagicOffset, {reinterpret_cast<std::uint8_t*>(magic.data()), magic.size()});
  return magic.starts_with("ustar") && (magic[5] == ' ' || magic[5] == 0);
}

/// A name as it would be unpacked.
inline std::string_view plain_member_name(std::string_view name) {
  while (name.starts_with("./")) name.remove_prefix(2);
  return name;
}

/// What the members of one WebDataset sample share: their name up to the first dot after its last slash.
inline std::string_view sample_key(std::string_view name) {
  name = plain_member_name(name);
  return name.substr(0, name.find('.', folder_of(name).size()));
}

/// Makes the result of a good member tell that it goes with `culprit`, which is of its sample and failed.
inline void leave_out_with(std::string_view culprit, InputResult& member) {
  member.status = InputResult::Status::skipped;
  withdraw_outputs(member);
  member.warnings.push_back(message("left out with {}, which is of the same sample and failed", culprit));
}

}  // namespace warpline
