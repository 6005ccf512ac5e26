#include "data/resume/resume_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace warpline {
namespace {

constexpr std::size_t kDigits = 16;
constexpr std::size_t kLineLength = 3 * kDigits + 1;

bool read_digits(const char* digits, std::uint64_t& value) {
  return std::from_chars(digits, digits + kDigits, value, 16).ptr == digits + kDigits;
}

}  // namespace

void format_record(const ResumeRecord& record, std::string& text) {
  fmt::format_to(std::back_inserter(text), "{:016x} {:016x}{:016x}\n", record.name, record.seal.high,
                 record.seal.low);
}

void parse_records(std::string_view text, std::vector<ResumeRecord>& records) {
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    // Git may have changed the line ends, and a record may follow the stump of one that a full disk cut
    // short.
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.size() < kLineLength) continue;
    line.remove_prefix(line.size() - kLineLength);
    if (ResumeRecord record; line[kDigits] == ' ' && read_digits(line.data(), record.name) &&
                             read_digits(&line[kDigits + 1], record.seal.high) &&
                             read_digits(&line[2 * kDigits + 1], record.seal.low))
      records.push_back(record);
  }
}

std::string compacted_records(std::string_view text) {
  std::vector<ResumeRecord> records;
  parse_records(text, records);
  std::ranges::stable_sort(records, {}, &ResumeRecord::name);
  std::string compacted;
  compacted.reserve(records.size() * (kLineLength + 1));
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (i + 1 == records.size() || records[i + 1].name != records[i].name)
      format_record(records[i], compacted);
  }
  return compacted;
}

}  // namespace warpline
