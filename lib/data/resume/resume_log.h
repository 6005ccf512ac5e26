#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/resume/resume_records.h"
#include "io/descriptor.h"

namespace warpline {

/// The sorted records of every owner in `folder`. What cannot be read counts as absent.
std::vector<ResumeRecord> read_resume_records(const std::string& folder);

/// One owner's file of records, open for appending. An owner is a shard, or all of a run; runs of one owner
/// may overlap, and each holds a shared lock on the file. Throws InputError with `write_failed`.
class ResumeLog {
 public:
  /// Calls `clean_up` if no other run of this owner is alive, and keeps new ones waiting meanwhile.
  ResumeLog(const std::string& folder, std::string owner, const std::function<void()>& clean_up);

  /// Thread-safe. The records outlive a kill as soon as it returns.
  void append(std::span<const ResumeRecord> records) const;
  /// The last call. Drops superseded records, unless another run has the file open.
  void compact() const;

 private:
  bool is_alone() const;

  std::string owner_;
  std::string path_;
  Descriptor file_;
};

}  // namespace warpline
