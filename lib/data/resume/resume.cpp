#include "data/resume/resume.h"

#include <algorithm>
#include <set>

#include "codecs/formats.h"
#include "core/byte_order.h"
#include "core/error.h"
#include "core/paths.h"
#include "data/files/selection.h"
#include "data/files/transform_file.h"
#include "data/resume/fingerprint.h"
#include "io/atomic_file.h"

namespace warpline {
namespace {

constexpr std::string_view kRecordsFolder = ".warpline/";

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
    for (const bool chooses : {false, true}) {
      for (std::size_t label = 0; label < last.labels.size(); ++label)
        fingerprints_[{facts.format, chooses}].push_back(
            digest_of(as_bytes(fingerprint(options, steps, facts.format, label, chooses))));
    }
  }
  for (const Link& link : chain) {
    if (!link.with || !link.with->file()) continue;
    try {
      link.with->file()->blame([&] { shared_sources_.push_back(link.with->file()->digest()); });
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
    for (const std::string& folder : folders) remove_hidden_files(folder.empty() ? "." : folder, owner_);
  });
}

bool Resume::has_record(const std::string& path) const {
  return std::ranges::binary_search(records_, name_of_output(path), {}, &ResumeRecord::name);
}

bool Resume::is_done(const Input& input) const try {
  if (records_.empty() || input.error != 0) return false;
  std::vector<std::string> paths = outputs_.paths_of(input);
  if (std::string path = outputs_.transform_path_of(input); !path.empty() && is_taken(path))
    paths.push_back(std::move(path));
  if (!std::ranges::all_of(paths, [this](const std::string& path) { return has_record(path); })) return false;
  std::vector<Digest> files = {InputFile(input.path).digest()};
  for (const Link& link : chain_) {
    if (link.with && !link.with->file()) files.push_back(InputFile(link.with->path_for(input)).digest());
  }
  const Digest sources = digest_of_sources(std::move(files), transform_behind(chain_, input));
  std::vector<Digest> contents(paths.size());
  std::ranges::transform(paths, contents.begin(),
                         [](const std::string& path) { return InputFile(path).digest(); });
  // How the input is stored follows from its content, which the records cover, so its header need not be
  // read.
  return confirm(records_of(input, {sources, false}, paths, contents)) ||
         confirm(records_of(input, {sources, true}, paths, contents));
} catch (const InputError&) {
  return false;
}

// Whether all of them are on record.
bool Resume::confirm(const std::vector<ResumeRecord>& records) const {
  std::vector<ResumeRecord> contested;
  for (const ResumeRecord& record : records) {
    const auto [first, end] = std::equal_range(records_.begin(), records_.end(), record,
                                               [](const auto& a, const auto& b) { return a.name < b.name; });
    const auto matching = std::count(first, end, record);
    if (matching == 0) return false;
    if (matching < end - first) contested.push_back(record);
  }
  // Compacting keeps a name's last record, which after a kill need not be the one that holds.
  if (log_ && !contested.empty()) log_->append(contested);
  return true;
}

Digest Resume::digest_of_sources(std::vector<Digest> files,
                                 const std::optional<TransformNote>& transform) const {
  files.insert(files.end(), shared_sources_.begin(), shared_sources_.end());
  if (transform) files.push_back(digest_of(as_bytes(transform_json(*transform))));
  return digest_of_all(files);
}

void Resume::record(const Input& input, Sources sources, const Sink::Receipt& receipt) const {
  if (log_) log_->append(records_of(input, sources, receipt.written, receipt.digests));
}

void Resume::close() const {
  if (log_) log_->compact();
}

std::uint64_t Resume::name_of_output(std::string_view path) const {
  return hash_of(path.substr(output_folder_.size()));
}

std::vector<ResumeRecord> Resume::records_of(const Input& input, Sources sources,
                                             const std::vector<std::string>& paths,
                                             std::span<const Digest> contents) const {
  const std::vector<Digest>& options = fingerprints_.at({outputs_.format_of(input), sources.chooses_storage});
  // So that outputs do not count as whole once their transform file has gone.
  const Digest has_transform{0, paths.back() == outputs_.transform_path_of(input) ? 1U : 0U};
  std::vector<ResumeRecord> records;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    records.push_back(
        {name_of_output(paths[i]), digest_of_all(std::array{options[outputs_.label_of(i)], sources.digest,
                                                            contents[i], has_transform})});
  }
  return records;
}

}  // namespace warpline
