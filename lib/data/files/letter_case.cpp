#include "data/files/letter_case.h"

#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <cwctype>

#include "core/paths.h"
#include "core/text.h"

namespace warpline {

std::string case_folded(std::string_view name) {
  std::string folded = lower_case(name);
  if (std::ranges::all_of(name, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; }))
    return folded;
  static const auto utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto before = ::uselocale(utf8);
  std::wstring letters(folded.size(), 0);
  if (const std::size_t count = std::mbstowcs(letters.data(), folded.c_str(), letters.size());
      count <= letters.size()) {
    letters.resize(count);
    for (wchar_t& letter : letters) letter = static_cast<wchar_t>(std::towlower(letter));
    folded.resize(4 * count);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): UTF-8 has no shift state.
    folded.resize(std::min(std::wcstombs(folded.data(), letters.c_str(), folded.size()), folded.size()));
  }
  ::uselocale(before);
  return folded;
}

bool ignores_case(std::string folder) {
  while (folder.size() > 1 && !status_of(folder))
    folder = folder_of(std::string_view(folder).substr(0, folder.size() - 1));
  std::string probe = folder + ".warpline-case.XXXXXX.tmp";
  const int file = ::mkstemps(probe.data(), 4);
  if (file < 0) return false;
  ::close(file);
  const bool is_same = is_taken(std::string(probe).replace(probe.size() - 3, 3, "TMP"));
  ::unlink(probe.c_str());
  return is_same;
}

}  // namespace warpline
