#pragma once

#include <map>
#include <optional>

#include "engine/chain.h"
#include "engine/outputs.h"
#include "engine/sink.h"
#include "io/resume_log.h"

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

  /// False too if a file cannot be read.
  bool is_done(const Input& input) const;
  /// Of the input and of the other files that are read for it. `content` is the input's, or empty to read it.
  /// Throws InputError.
  Digest digest_of_sources(const Input& input, ByteView content) const;
  /// These two throw InputError.
  void record(const Input& input, Digest sources, const Sink::Receipt& receipt) const;
  void close() const;

 private:
  std::uint64_t name_of_output(std::string_view path) const;
  Digest seal(const Input& input, std::size_t output, Digest sources, Digest content) const;

  const Chain& chain_;
  const Outputs& outputs_;
  std::string output_folder_;
  std::string owner_;
  /// For each format, one for each label.
  std::map<Format, std::vector<Digest>> fingerprints_;
  /// The files that are read for every input.
  std::vector<Digest> shared_sources_;
  std::vector<ResumeRecord> records_;
  std::optional<ResumeLog> log_;
};

}  // namespace warpline
