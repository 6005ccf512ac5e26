#pragma once

#include "codecs/jpeg/jpeg_coding.h"
#include "codecs/jpeg/jpeg_script.h"
#include "codecs/staged/two_part_decoder.h"
#include "kernels/jpeg/jpeg_replay.h"
#include "kernels/jpeg/jpeg_walk.h"

namespace warpline {

/// The plan of two_part_decoder.h for a file of several scans. Its serial part is the walk.
class JpegScansPlan {
 public:
  struct Job {
    math::jpeg::ScansJob whole;
    std::vector<math::jpeg::Scan> scans;
  };
  using Item = DecodeItem<JpegScansPlan>;

  /// Returns null if the stages do not take the file. Only the sampling and the steps of `coding` are used.
  static std::shared_ptr<const JpegScansPlan> of(const Buffer& file, const Layout& picture,
                                                 const JpegCoding& coding, std::vector<JpegScanCoding> scans);

  const Buffer& coded() const { return coded_; }
  std::chrono::microseconds latency() const;
  std::size_t scratch_bytes() const;
  Job place_job(const ScratchSource& kept) const;

  template <typename Runner>
  static void run_serial_part(Runner& runner, std::span<Item> items) {
    std::size_t count = 0;
    for (const Item& item : items) count += item.job.scans.size();
    auto* findings = static_cast<math::jpeg::Findings*>(runner.zeroed(count * sizeof(math::jpeg::Findings)));
    for (Item& item : items) {
      item.plan->place_walk(item, findings, scratch_of(runner));
      findings += item.job.scans.size();
    }
    const std::vector<math::jpeg::Scan> scans = all_scans(items);
    runner.run(math::jpeg::PreparingScans(), scans);
    runner.run(math::jpeg::Walking(), all_jobs(items, runner.upload(bytes_of(std::span(scans)))));
  }

  template <typename Runner>
  static void run_parallel_part(Runner& runner, std::span<Item> items) {
    for (Item& item : items) place_replay(item, scratch_of(runner));
    const std::vector<math::jpeg::Scan> scans = all_scans(items);
    runner.run(math::jpeg::Replaying(), all_jobs(items, runner.upload(bytes_of(std::span(scans)))));
  }

 private:
  void place_walk(Item& item, math::jpeg::Findings* findings, const ScratchSource& scratch) const;
  static void place_replay(Item& item, const ScratchSource& scratch);
  static std::vector<math::jpeg::Scan> all_scans(std::span<const Item> items);
  /// `scans` is the runner's copy of `all_scans`.
  static std::vector<math::jpeg::ScansJob> all_jobs(std::span<const Item> items, const void* scans);

  /// Its pointers are all null.
  math::jpeg::ScansJob whole_{};
  std::vector<JpegScanCoding> scans_;
  /// This runs from the first code that a scan uses to the end of the last scan.
  Buffer coded_;
};

using JpegScansAction = TwoPartDecodeAction<JpegScansPlan>;

}  // namespace warpline
