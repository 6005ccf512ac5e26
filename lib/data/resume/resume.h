#pragma once

#include <map>
#include <optional>

#include "data/files/outputs.h"
#include "data/resume/resume_log.h"
#include "data/writer.h"
#include "planning/chain.h"

namespace warpline {

/// `--resume`: tells which inputs have whole outputs from the same content and options, and records new ones.
/// It looks at contents and relative paths only, so a move or a fresh clone changes nothing. Thread-safe once
/// open.
class Resume {
 public:
  /// Reads the records, and writes nothing. The arguments must outlive it.
  Resume(const BatchOptions& options, const std::vector<StepOptions>& steps, const Chain& chain,
         const Outputs& outputs);

  /// Removes the temporary files that killed runs of this shard left among the outputs of `inputs`, and gets
  /// ready to record. Throws InputError.
  void open_for_writing(const std::vector<Input>& inputs);
  /// Who the temporary files of this run belong to.
  std::string_view owner() const { return owner_; }

  /// Returns the input's outputs if all of them are on record and whole, and every file can be read.
  std::optional<std::vector<Output>> finished_outputs(const Input& input) const;
  /// Whether an earlier run made an output of that name, whatever it holds now.
  bool has_record(const std::string& path) const;
  /// `files` has the input's digest, and then those of its own operands.
  Digest digest_of_sources(const Input& input, std::vector<Digest> files,
                           const std::optional<TransformNote>& transform) const;
  /// An archive is recorded as one input with one output. Throws InputError.
  Sources sources_of_archive(const InputFile& archive) const;
  /// These two throw InputError.
  void record(Sources sources, const Sink::Receipt& receipt) const;
  void close() const;

 private:
  std::uint64_t name_of_output(std::string_view path) const;
  std::vector<ResumeRecord> records_of(Sources sources, std::span<const Output> outputs,
                                       std::span<const Digest> contents) const;
  bool confirm(const std::vector<ResumeRecord>& records) const;

  const Chain& chain_;
  const Outputs& outputs_;
  std::string output_folder_;
  std::string owner_;
  /// For each format and value of `chooses_storage`, there is a fingerprint for each label.
  std::map<std::pair<Format, bool>, std::vector<Digest>> fingerprints_;
  /// Stands for all the options that an archive's members may depend on.
  Digest archive_options_;
  /// The files that are read for every input.
  std::vector<Digest> shared_sources_;
  std::vector<ResumeRecord> records_;
  std::optional<ResumeLog> log_;
};

}  // namespace warpline
