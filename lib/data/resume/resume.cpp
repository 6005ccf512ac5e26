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
#include "io/hidden_files.h"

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
  std::vector<Digest> all = {digest_of(as_bytes(options.name_template.value_or("")))};
  for (const std::string& label : last.labels) all.push_back(digest_of(as_bytes(label)));
  all.push_back({options.format ? 1U : 0U, static_cast<std::uint64_t>(options.format.value_or(Format::npy))});
  all.push_back(digest_of(bytes_of<Format>(options.more_formats)));
  for (const auto& [key, digests] : fingerprints_) all.insert(all.end(), digests.begin(), digests.end());
  for (const Link& link : chain) {
    if (link.boxes) all.push_back(InputFile(link.also_reads).digest());
  }
  // The patterns decide which members are copied and which are computed.
  for (const std::string& pattern : options.exclude) all.push_back(digest_of(as_bytes(pattern)));
  archive_options_ = digest_of_all(all);
  for (const Link& link : chain) {
    for (const OperandSource& operand : link.operands) {
      if (!operand.file()) continue;
      try {
        operand.file()->blame([&] { shared_sources_.push_back(operand.file()->digest()); });
      } catch (const InputError& error) {
        throw UsageError(error.what());
      }
    }
  }
}

void Resume::open_for_writing(const std::vector<Input>& inputs) {
  const std::string records_folder = output_folder_ + std::string(kRecordsFolder);
  log_.emplace(records_folder, owner_, [&] {
    std::set<std::string, std::less<>> folders = {records_folder};
    for (const Input& input : inputs) {
      if (input.error != 0) continue;
      for (const std::string& path : outputs_.files_of(input)) {
        if (!folders.contains(folder_of(path))) folders.emplace(folder_of(path));
      }
    }
    for (const std::string& folder : folders) remove_hidden_files(folder.empty() ? "." : folder, owner_);
  });
}

bool Resume::has_record(const std::string& path) const {
  return std::ranges::binary_search(records_, name_of_output(path), {}, &ResumeRecord::name);
}

std::optional<std::vector<Output>> Resume::finished_outputs(const Input& input) const try {
  if (records_.empty() || input.error != 0) return std::nullopt;
  std::vector<Output> outputs = input.is_archive ? std::vector<Output>{{.path = outputs_.archive_of(input)}}
                                                 : outputs_.outputs_of(input, TransformFile::possible);
  std::erase_if(outputs, [](const Output& output) {
    return output.key.role == OutputKey::Role::transform && !is_taken(output.path);
  });
  if (!std::ranges::all_of(outputs, [this](const Output& output) { return has_record(output.path); }))
    return std::nullopt;

  std::vector<Digest> files;
  if (!input.is_archive) files.push_back(input.open().digest());
  for (const Link& link : chain_) {
    for (const OperandSource& operand : link.operands) {
      if (operand.file()) continue;
      // An archive's record does not cover the partners of its members.
      if (input.is_archive) return std::nullopt;
      files.push_back(InputFile(operand.path_for(input.relative())).digest());
    }
  }
  const Digest sources = input.is_archive
                             ? sources_of_archive(input.open()).digest
                             : digest_of_sources(input, std::move(files), transform_behind(chain_, input));
  std::vector<Digest> contents;
  for (Output& output : outputs) {
    const InputFile file(output.path);
    output.bytes = file.size();
    contents.push_back(file.digest());
  }
  // How the input is stored follows from its content, which the records cover, so its header need not be
  // read.
  const bool is_done = confirm(records_of({sources, false}, outputs, contents)) ||
                       confirm(records_of({sources, true}, outputs, contents));
  return is_done ? std::optional(std::move(outputs)) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

// Tells whether earlier runs left all of these records.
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

Digest Resume::digest_of_sources(const Input& input, std::vector<Digest> files,
                                 const std::optional<TransformNote>& transform) const {
  files.insert(files.end(), shared_sources_.begin(), shared_sources_.end());
  if (transform) files.push_back(digest_of(as_bytes(transform_json(*transform))));
  // Only its own boxes count, so that a change to a table does no other input again.
  if (const BoxTable* table = chain_.boxes()) {
    for (const ListedBox& box : table->boxes_of(input.relative()))
      files.push_back(digest_of(bytes_of<double>(box.edges)));
  }
  return digest_of_all(files);
}

Sources Resume::sources_of_archive(const InputFile& archive) const {
  return {digest_of_sources({}, {archive.digest(), archive_options_}, std::nullopt)};
}

void Resume::record(Sources sources, const Sink::Receipt& receipt) const {
  if (log_) log_->append(records_of(sources, receipt.written, receipt.digests));
}

void Resume::close() const {
  if (log_) log_->compact();
}

std::uint64_t Resume::name_of_output(std::string_view path) const {
  return hash_of(path.substr(output_folder_.size()));
}

std::vector<ResumeRecord> Resume::records_of(Sources sources, std::span<const Output> outputs,
                                             std::span<const Digest> contents) const {
  // Outputs do not count as whole once a transform file has gone, and one page is not the file of all pages.
  const auto is_transform = [](const Output& output) {
    return output.key.role == OutputKey::Role::transform;
  };
  const Digest company{outputs_.splits_pages() ? 1U : 0U,
                       static_cast<std::uint64_t>(std::ranges::count_if(outputs, is_transform))};
  std::vector<ResumeRecord> records;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Output& output = outputs[i];
    const Digest options = fingerprints_.at({output.format, sources.chooses_storage})[output.key.label];
    records.push_back({name_of_output(output.path),
                       digest_of_all(std::array{options, sources.digest, contents[i], company})});
  }
  return records;
}

}  // namespace warpline
