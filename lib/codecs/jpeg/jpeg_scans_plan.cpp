#include "codecs/jpeg/jpeg_scans_plan.h"

#include <bit>

#include "codecs/jpeg/jpeg_jobs.h"

namespace warpline {

namespace jpeg = math::jpeg;

std::shared_ptr<const JpegScansPlan> JpegScansPlan::of(const Buffer& file, const Layout& picture,
                                                       const JpegCoding& coding,
                                                       std::vector<JpegScanCoding> scans) {
  const std::uint8_t* start = scans.front().data.data();
  for (const JpegScanCoding& scan : scans) {
    for (const auto& codes : {scan.dc_codes, scan.ac_codes}) {
      for (const ByteView code : codes) start = code.empty() ? start : std::min(start, code.data());
    }
  }
  auto plan = std::make_shared<JpegScansPlan>();
  plan->coded_ = file.part(start - file.data(), scans.back().data.data() + scans.back().data.size() - start);
  plan->scans_ = std::move(scans);
  jpeg::ScansJob& whole = plan->whole_;
  whole.frame = jpeg_frame_of(picture, coding);
  whole.scan_count = static_cast<int>(plan->scans_.size());
  copy_jpeg_steps(coding, whole.steps);
  // A block takes a bit at least, so a file that claims more is refused before it gets memory for them.
  const std::size_t bytes = plan->coded_.size();
  const auto least_blocks =
      static_cast<std::size_t>(whole.frame.blocks_across(0)) * whole.frame.blocks_down(0);
  return bytes < jpeg::kMostScanBytes && 8 * bytes >= least_blocks ? plan : nullptr;
}

std::chrono::microseconds JpegScansPlan::latency() const {
  // These were measured on an H100. The pipeline of scans hides all but the longest of each four.
  constexpr double kMicrosecondsPerByte = 0.07;
  constexpr double kMicrosecondsPerBlock = 0.17;
  std::size_t longest = 0;
  for (const JpegScanCoding& scan : scans_) longest = std::max(longest, scan.data.size());
  const int rounds = divide_up(whole_.scan_count, jpeg::WalkScans::kWarps * (1 + whole_.frame.components));
  return std::chrono::microseconds(
      std::llround(rounds * (kMicrosecondsPerByte * static_cast<double>(longest) +
                             kMicrosecondsPerBlock * whole_.frame.blocks())));
}

std::size_t JpegScansPlan::scratch_bytes() const {
  return whole_.frame.blocks() * sizeof(std::uint64_t);
}

JpegScansPlan::Job JpegScansPlan::place_job(const ScratchSource& kept) const {
  Job job{whole_, {}};
  const jpeg::Frame& frame = whole_.frame;
  place(job.whole.is_walked, 1 + frame.components, kept);
  place(job.whole.dc, frame.blocks(), kept);
  job.scans.reserve(scans_.size());
  for (const JpegScanCoding& coding : scans_) {
    jpeg::Scan& scan = job.scans.emplace_back();
    scan.skipped = static_cast<int>((coding.data.data() - coded_.data()) % jpeg::kPieceBytes);
    scan.scan_bytes = scan.skipped + static_cast<int>(coding.data.size());
    scan.end_marker = coding.data.back();
    scan.components = coding.components;
    scan.first = coding.first;
    scan.last = coding.last;
    scan.shift = coding.shift;
    scan.refines = coding.refines;
    const int only = std::countr_zero(static_cast<unsigned>(coding.components));
    scan.mcus_across = scan.is_interleaved() ? frame.mcus_across : frame.blocks_across(only);
    scan.mcus = scan.is_interleaved() ? frame.mcus : scan.mcus_across * frame.blocks_down(only);
    scan.mcus_per_interval = coding.restart_interval > 0 ? coding.restart_interval : scan.mcus;
    scan.intervals = divide_up(scan.mcus, scan.mcus_per_interval);
    place(scan.words, scan.scan_bytes / 4 + jpeg::kSpareWords, kept);
    place(scan.interval_ends, scan.intervals, kept);
    for (int c = 0; c < frame.components; ++c) {
      if (coding.ac_codes.at(c).empty()) continue;
      place(scan.parts[c].ac, 1, kept);
      place(scan.parts[c].starts, frame.blocks_across(c) * frame.blocks_down(c), kept);
    }
  }
  return job;
}

void JpegScansPlan::place_walk(Item& item, jpeg::Findings* findings, const ScratchSource& scratch) const {
  const auto copy_of_view = [&](ByteView view) { return item.coded + (view.data() - coded_.data()); };
  const auto copy_of_code = [&](ByteView code) {
    return code.empty() ? nullptr : reinterpret_cast<const jpeg::Code*>(copy_of_view(code));
  };
  place(item.job.whole.masks, whole_.frame.blocks(), scratch);
  for (std::size_t i = 0; i < scans_.size(); ++i) {
    jpeg::Scan& scan = item.job.scans[i];
    scan.scan = copy_of_view(scans_[i].data) - scan.skipped;
    scan.findings = findings + i;
    place(scan.chunk_counts, scan.chunks(), scratch);
    for (int c = 0; c < whole_.frame.components; ++c) {
      jpeg::Scan::Part& part = scan.parts[c];
      part.dc_code = copy_of_code(scans_[i].dc_codes.at(c));
      part.ac_code = copy_of_code(scans_[i].ac_codes.at(c));
      if (part.dc_code != nullptr) place(part.dc, 1, scratch);
    }
  }
}

void JpegScansPlan::place_replay(Item& item, const ScratchSource& scratch) {
  jpeg::ScansJob& whole = item.job.whole;
  place(whole.planes, std::size_t{64} * whole.frame.blocks(), scratch);
  whole.pixels = item.pixels;
  whole.is_irregular = item.is_irregular;
}

std::vector<jpeg::Scan> JpegScansPlan::all_scans(std::span<const Item> items) {
  std::vector<jpeg::Scan> scans;
  for (const Item& item : items) scans.insert(scans.end(), item.job.scans.begin(), item.job.scans.end());
  return scans;
}

std::vector<jpeg::ScansJob> JpegScansPlan::all_jobs(std::span<const Item> items, const void* scans) {
  std::vector<jpeg::ScansJob> jobs;
  const auto* next = static_cast<const jpeg::Scan*>(scans);
  for (const Item& item : items)
    jobs.emplace_back(item.job.whole).scans = std::exchange(next, next + item.job.scans.size());
  return jobs;
}

}  // namespace warpline
