#include <algorithm>
#include <cstdlib>

#include "data/resume/resume_records.h"

// Compacting keeps the last record of each name, and a record appended to any text is found.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  std::string text(reinterpret_cast<const char*>(data), size);
  const ResumeRecord appended{size, {1, UINT64_MAX}};
  format_record(appended, text);
  std::vector<ResumeRecord> all;
  parse_records(text, all);
  const std::string compacted = compacted_records(text);
  std::vector<ResumeRecord> kept;
  parse_records(compacted, kept);
  if (all.empty() || all.back() != appended || compacted_records(compacted) != compacted) std::abort();
  for (const ResumeRecord& record : all) {
    const auto last = std::ranges::find(all.rbegin(), all.rend(), record.name, &ResumeRecord::name);
    if (!std::ranges::binary_search(kept, *last)) std::abort();
  }
  return 0;
}
