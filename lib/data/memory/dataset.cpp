#include "data/memory/dataset.h"

#include "core/error.h"
#include "data/tar/tar_scanner.h"

namespace warpline {

Input Item::open() const {
  if (!stretch) return {.path = name, .held = held};
  const InputFile archive(name.substr(0, stretch->path_length));
  return {.path = name,
          .held = std::make_shared<const Held>(Held{archive.part(stretch->start, stretch->size)})};
}

std::vector<ListedMember> list_members(const std::string& path) {
  std::vector<ListedMember> members;
  TarScanner scanner({path}, 0);
  while (const std::optional<TarScanner::Found> found = scanner.next()) {
    const Input& member = found->member.input;
    if (found->error) fail(found->error->code(), "{}: {}", member.relative(), found->error->what());
    if (!found->member.is_regular) continue;
    const InputFile content = member.open();
    members.push_back({std::string(plain_member_name(member.relative())), content.start(), content.size()});
  }
  return members;
}

}  // namespace warpline
