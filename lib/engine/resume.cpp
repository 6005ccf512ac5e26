#include "engine/resume.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/paths.h"
#include "engine/fingerprint.h"
#include "io/atomic_file.h"
#include "io/byte_order.h"
#include "io/formats.h"
#include "pipeline/selection.h"

namespace warpline {
namespace {

constexpr std::string_view kRecordsFolder = ".warpline/";

Digest digest_of_file(const std::string& path) {
  // It stays in the CPU's cache between being read and being hashed.
  constexpr std::size_t kBlockBytes = kMiB / 8;
  const InputFile file(path);
  const Buffer block = heap().allocate(std::min<std::size_t>(file.size(), kBlockBytes));
  Digester digester;
  for (std::uint64_t at = 0; at < file.size(); at += kBlockBytes) {
    const std::span part(block.data(), std::min<std::size_t>(file.size() - at, kBlockBytes));
    file.read(at, part);
    digester.add(part);
  }
  return digester.digest();
}

Digest digest_of_all(std::span<const Digest> parts) {
  return digest_of(bytes_of(parts));
}

}  // namespace

Resume::Resume(const BatchOptions& options, const std::vector<StepOptions>& steps, const Chain& chain,
               const Outputs& outputs)
    : chain_(chain),
      outputs_(outputs),
      output_folder_(outputs.folder()),
      owner_(options.shard ? name_of(*options.shard) : "all"),
      records_(read_resume_records(output_folder_ + std::string(kRecordsFolder))) {
  const StepTraits& last = chain.back().traits;
  for (const FormatFacts& facts : writable_formats()) {
    for (std::size_t label = 0; label < last.labels.size(); ++label)
      fingerprints_[facts.format].push_back(
          digest_of(as_bytes(fingerprint(options, steps, last, facts.format, label))));
  }
  for (const Link& link : chain) {
    if (!link.with || !link.with->file()) continue;
    try {
      link.with->file()->blame([&] { shared_sources_.push_back(digest_of_file(link.traits.with)); });
    } catch (const InputError& error) {
      throw UsageError(error.what());
    }
  }
}

void Resume::open_for_writing(const std::vector<Input>& inputs) {
  const std::string records_folder = output_folder_ + std::string(kRecordsFolder);
  log_.emplace(records_folder, owner_, [&] {
    std::set<std::string, std::less<>> folders = {records_folder};
    for (const Input& input : inputs) {
      if (input.error != 0) continue;
      for (const std::string& path : outputs_.paths_of(input)) {
        if (!folders.contains(folder_of(path))) folders.emplace(folder_of(path));
      }
    }
    for (const std::string& folder : folders) remove_temporary_files(folder.empty() ? "." : folder, owner_);
  });
}

bool Resume::is_done(const Input& input) const try {
  if (records_.empty() || input.error != 0) return false;
  const std::vector<std::string> paths = outputs_.paths_of(input);
  const auto has_record = [&](const std::string& path) {
    return std::ranges::binary_search(records_, name_of_output(path), {}, &ResumeRecord::name);
  };
  if (!std::ranges::all_of(paths, has_record)) return false;
  const Digest sources = digest_of_sources(input, {});
  std::vector<ResumeRecord> contested;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const ResumeRecord record{name_of_output(paths[i]), seal(input, i, sources, digest_of_file(paths[i]))};
    const auto [first, end] = std::equal_range(records_.begin(), records_.end(), record,
                                               [](const auto& a, const auto& b) { return a.name < b.name; });
    const auto matching = std::count(first, end, record);
    if (matching == 0) return false;
    if (matching < end - first) contested.push_back(record);
  }
  // Compacting keeps a name's last record, which after a kill need not be the one that holds.
  if (log_ && !contested.empty()) log_->append(contested);
  return true;
} catch (const InputError&) {
  return false;
}

Digest Resume::digest_of_sources(const Input& input, ByteView content) const {
  std::vector<Digest> parts = shared_sources_;
  parts.push_back(content.empty() ? digest_of_file(input.path) : digest_of(content));
  for (const Link& link : chain_) {
    if (link.with && !link.with->file()) parts.push_back(digest_of_file(link.with->path_for(input)));
  }
  return digest_of_all(parts);
}

void Resume::record(const Input& input, Digest sources, const Sink::Receipt& receipt) const {
  // Under --no-clobber some may have been refused.
  if (!log_ || receipt.written.size() != outputs_.paths_of(input).size()) return;
  std::vector<ResumeRecord> records;
  for (std::size_t i = 0; i < receipt.written.size(); ++i)
    records.push_back({name_of_output(receipt.written[i]), seal(input, i, sources, receipt.digests[i])});
  log_->append(records);
}

void Resume::close() const {
  if (log_) log_->compact();
}

std::uint64_t Resume::name_of_output(std::string_view path) const {
  return hash_of(path.substr(output_folder_.size()));
}

Digest Resume::seal(const Input& input, std::size_t output, Digest sources, Digest content) const {
  const Digest options = fingerprints_.at(outputs_.format_of(input))[outputs_.label_of(output)];
  return digest_of_all(std::array{options, sources, content});
}

}  // namespace warpline
