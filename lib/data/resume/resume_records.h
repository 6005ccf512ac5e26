#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"

namespace warpline {

/// Says that an output was once made. A record proves itself against the files, so one that is stale, damaged
/// or from elsewhere only fails to match.
struct ResumeRecord {
  /// The hash of the output's path, relative to the output folder.
  std::uint64_t name = 0;
  /// The hash of the options, the files read and the output's content.
  Digest seal;

  auto operator<=>(const ResumeRecord&) const = default;
};

/// Appends a line of 16 and 32 hexadecimal digits.
void format_record(const ResumeRecord& record, std::string& text);

/// Appends the records of `text`, in order, passing over any other line.
void parse_records(std::string_view text, std::vector<ResumeRecord>& records);

/// The last record of each name, sorted, so that the same outputs give the same text.
std::string compacted_records(std::string_view text);

}  // namespace warpline
