#pragma once

#include <mutex>

#include "data/files/outputs.h"
#include "data/progress.h"
#include "data/resume/resume.h"

namespace warpline {

/// What the writers of a run share. All of it must outlive them.
struct Destination {
  const BatchOptions& options;
  const Outputs& outputs;
  RulesFor rules_for;
  /// This is null unless the run can be resumed.
  const Resume* resume;
  Progress& progress;
  /// The most bytes of one result that may wait in memory, and not in a temporary file.
  std::size_t spool_bytes;

  /// Whether the input is to be skipped, since nothing may be replaced and a file has the name of an output.
  bool is_kept_out(const Input& input) const;
};

/// A file for each output. Those of one sample get their names together, once all are written.
class FileWriter final : public Writer {
 public:
  /// If it `defers`, an input for which memory ran out is put off, and does not fail.
  FileWriter(const Destination& destination, bool defers) : to_(destination), defers_(defers) {}

  std::unique_ptr<Sink> open(const Sample& sample) override;
  void finish(const Sample& sample, Ending ending) override;
  /// After the run, this gives the inputs that were put off.
  Indices take_deferred();

 private:
  const Destination& to_;
  bool defers_;
  std::mutex mutex_;
  Indices deferred_;
};

/// Writes nothing, and reports the files that each input would get.
class DryRunWriter final : public Writer {
 public:
  explicit DryRunWriter(const Destination& destination) : to_(destination) {}

  std::unique_ptr<Sink> open(const Sample& /*sample*/) override { return nullptr; }
  void finish(const Sample& sample, Ending ending) override;

 private:
  const Destination& to_;
};

}  // namespace warpline
