#include "data/audit/audit_writer.h"

#include <chrono>

#include "data/spool_sink.h"
#include "data/tar/member.h"
#include "ops/audit/near_hashes.h"

namespace warpline {

std::unique_ptr<Sink> AuditWriter::open(const Sample& /*sample*/) {
  return std::make_unique<SpoolSink>(0);
}

void AuditWriter::finish(const Sample& sample, Ending ending) {
  ending.sink.reset();
  InputResult result = result_of(sample, ending);
  auto finished = std::make_unique<Finished>(Finished{sample, std::move(ending), std::move(result)});

  std::unique_lock lock(mutex_);
  waiting_.put(sample.number, std::move(finished));
  waiting_.drain(lock, [this](std::span<std::unique_ptr<Finished>> ready) {
    for (const auto& each : ready) take(*each);
  });
}

void AuditWriter::take(Finished& finished) {
  // Were the workers to do this, they would wait for the lines that are being written.
  progress_.advance(finished.sample, finished.ending);
  InputResult& result = finished.result;
  const bool is_end = finished.sample.kind == Sample::Kind::end_of_archive;
  if (finished.sample.kind == Sample::Kind::companion && !result.error) return;
  // An archive has a line of its own only if it is bad, or has no picture.
  const bool has_line = !is_end || result.error || !member_;
  if (is_end && !member_ && !result.error && !finished.ending.is_cut_short)
    result.warnings.emplace_back(kNothingInArchive);
  if (result.audit) moments_.add(*result.audit);
  if (std::optional<InputResult> member = std::exchange(member_, std::nullopt)) {
    member->has_more = has_line && member->index == result.index;
    emit(std::move(*member));
  }
  if (finished.sample.member != nullptr) {
    member_ = std::move(result);
  } else if (has_line) {
    emit(std::move(result));
  }
}

void AuditWriter::emit(InputResult result) {
  if (!options_.duplicates) return progress_.tell(result);
  held_.push_back(std::move(result));
}

void AuditWriter::find_duplicates(int bits, SetAudit& set) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<InputResult*> good;
  std::vector<std::uint64_t> hashes;
  for (InputResult& result : held_) {
    if (!result.audit) continue;
    good.push_back(&result);
    hashes.push_back(result.audit->phash);
  }
  const std::vector<std::uint32_t> first = first_near_hashes(hashes, bits, threads_);
  for (std::size_t i = 0; i < good.size(); ++i) {
    if (first[i] == i) continue;
    auto audit = std::make_shared<PictureAudit>(*good[i]->audit);
    audit->duplicate_of = good[first[i]]->input;
    good[i]->audit = std::move(audit);
    ++set.duplicates;
  }
  set.search_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void AuditWriter::conclude() {
  if (member_) emit(std::move(*member_));
  SetAudit set;
  moments_.fill(set);
  if (options_.duplicates) find_duplicates(*options_.duplicates, set);
  for (; !held_.empty(); held_.pop_front()) progress_.tell(held_.front());
  progress_.update([&](BatchSummary& summary) { summary.audit = std::move(set); });
}

}  // namespace warpline
