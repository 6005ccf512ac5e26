#include "data/tar/tar_assembly.h"

#include <algorithm>

#include "core/error.h"

namespace warpline {
namespace {

using Status = InputResult::Status;

/// The `result` of a companion, which has none.
constexpr std::size_t kNoResult = SIZE_MAX;

void fail_result(InputResult& result, const InputError& error) {
  result.status = Status::failed;
  result.error = error;
  withdraw_outputs(result);
}

}  // namespace

std::uint64_t TarItem::bytes() const {
  // Its headers take memory too.
  std::uint64_t total = 4 * kTarBlockBytes;
  for (const SpoolSink::File& file : files) total += file.content.size();
  return total;
}

template <typename Write>
void TarAssembly::guard(Write write) try {
  if (failure_ || is_cut_short_) return;
  write(file_ ? *file_ : file_.emplace(path_, to_.rules_for(path_)));
} catch (const std::exception&) {
  failure_ = current_input_error();
  file_.reset();
}

void TarAssembly::add(std::unique_ptr<TarItem> owned) noexcept {
  TarItem& item = *owned;
  if (!std::exchange(is_in_archive_, item.is_member)) {
    origins_.emplace_back();
    archive_start_ = file_ ? file_->size() : 0;
  }
  if (!item.result.error && item.kind != Sample::Kind::end_of_archive) claim_names(item);
  if (item.is_cut_short || (item.result.error && to_.options.fail_fast)) is_cut_short_ = true;
  if (item.kind == Sample::Kind::end_of_archive) return end_archive(item);
  if (item.is_member) return add_member(std::move(owned));
  if (item.result.status == Status::ok) {
    has_content_ = true;
    write(item);
  }
  origins_.back().results.push_back(std::move(item.result));
}

// An archive may hold later versions of a member under the same name, and those stay.
void TarAssembly::claim_names(TarItem& item) {
  const std::uint64_t claimant = hash_of(item.result.input);
  for (const SpoolSink::File& file : item.files) {
    if (names_.try_emplace(hash_of(plain_member_name(file.output.path)), claimant).first->second == claimant)
      continue;
    return fail_result(
        item.result,
        {ErrorCode::exists, message("{} in {} is taken by another input or member; keep them apart with "
                                    "`name`, as in '{}', or write an archive for each input",
                                    file.output.path, path_, to_.outputs.name().with_whole_name())});
  }
  if (item.link_target.empty()) return;
  if (names_.contains(hash_of(plain_member_name(item.link_target))) &&
      !culprits_.contains(hash_of(sample_key(item.link_target)))) {
    item.files.clear();
  } else if (item.files.empty()) {
    fail_result(item.result, {ErrorCode::mismatch, message("it is a hard link to {}, which is not in {}",
                                                           item.link_target, path_)});
  }
}

void TarAssembly::add_member(std::unique_ptr<TarItem> owned) {
  TarItem& item = *owned;
  const std::uint64_t key = item.key;
  if (!pending_.empty() && (key != pending_.front().item->key || pending_bytes_ > to_.spool_bytes))
    write_pending();

  std::vector<InputResult>& results = origins_.back().results;
  const bool has_failed = item.result.error.has_value();
  const std::size_t result = item.kind == Sample::Kind::data || has_failed ? results.size() : kNoResult;
  if (has_failed) withdraw_outputs(item.result);
  if (result != kNoResult) results.push_back(std::move(item.result));
  if (has_failed) {
    const std::string& culprit = culprits_.try_emplace(key, item.member_name).first->second;
    for (const Pending& earlier : std::exchange(pending_, {})) leave_out(earlier.result, culprit);
    pending_bytes_ = 0;
  } else if (const auto culprit = culprits_.find(key); culprit != culprits_.end()) {
    leave_out(result, culprit->second);
  } else {
    pending_bytes_ += item.bytes();
    pending_.push_back({std::move(owned), result});
  }
}

void TarAssembly::write_pending() {
  for (Pending& member : pending_) {
    const std::uint64_t start = file_ ? file_->size() : 0;
    write(*member.item);
    if (file_) placed_.push_back({member.item->key, start, file_->size(), member.result});
    spent_.push_back(std::move(member.item));
  }
  pending_.clear();
  pending_bytes_ = 0;
}

void TarAssembly::write(const TarItem& item) {
  guard([&](TarFile& tar) {
    if (item.files.empty()) tar.add(item.bare_header, InputFile(Buffer()));
    for (std::size_t i = 0; i < item.files.size(); ++i) tar.add(item.headers[i], item.files[i].content);
  });
}

void TarAssembly::leave_out(std::size_t result, const std::string& culprit) {
  if (result != kNoResult) leave_out_with(culprit, origins_.back().results[result]);
}

void TarAssembly::end_archive(TarItem& item) {
  write_pending();
  guard([&](TarFile& tar) {
    if (item.result.error) {
      tar.flush_pipe();
      tar.remove(archive_start_, tar.size());
      return;
    }
    has_content_ = true;
    // The members of a sample need not be neighbours, so some may have been written before one failed.
    for (const Placed& member : placed_) {
      const auto culprit = culprits_.find(member.key);
      if (culprit == culprits_.end()) continue;
      if (tar.remove(member.start, member.end)) {
        leave_out(member.result, culprit->second);
      } else {
        to_.progress.warn(message("{}/{} failed, but an earlier member of its sample had already been sent",
                                  item.result.input, culprit->second));
      }
    }
  });
  if (culprits_.empty()) origins_.back().sources = item.sources;
  origins_.back().archive = std::move(item.result);
  placed_.clear();
  culprits_.clear();
}

void TarAssembly::pause() noexcept {
  if (file_) guard([](TarFile& tar) { tar.flush_pipe(); });
}

void TarAssembly::conclude() {
  Sink::Receipt receipt;
  if (has_content_) guard([&](TarFile& tar) { tar.commit(receipt, to_.resume != nullptr); });
  file_.reset();
  const bool is_kept = !receipt.written.empty();
  // Where nothing may be replaced the inputs are skipped, as if the file had been there from the start.
  if (failure_ && failure_->code() == ErrorCode::exists && !to_.options.overwrite) failure_.reset();
  if (is_cut_short_ && path_ != "-" && std::ranges::any_of(origins_, [](const Origin& origin) {
        return std::ranges::count(origin.results, Status::ok, &InputResult::status) > 0;
      }))
    to_.progress.warn(message("the run stopped early, so {} is not written", path_));
  to_.progress.update([&](BatchSummary& summary) { summary.replaced += receipt.replaced; });
  for (Origin& origin : origins_) {
    if (is_kept && origin.sources)
      to_.progress.keep_records([&] { to_.resume->record(*origin.sources, receipt); });
    tell(origin, is_kept);
  }
}

void TarAssembly::tell(Origin& origin, bool is_kept) {
  std::vector<InputResult>& results = origin.results;
  if (!origin.archive) {
    InputResult& own = results.front();
    if (!is_kept || own.error) withdraw_outputs(own);
    if (!is_kept && !own.error) own.status = Status::skipped;
    if (failure_ && !own.error) fail_result(own, *failure_);
  } else if (InputResult& archive = *origin.archive; !is_kept || archive.error) {
    // One line stands for all the members that were good.
    std::erase_if(results, [](const InputResult& member) { return !member.error; });
    if (failure_ && !archive.error) fail_result(archive, *failure_);
    results.push_back(std::move(archive));
  } else if (results.empty()) {
    results.push_back(
        {archive.index, archive.input, Status::ok, {path_}, std::nullopt, {std::string(kNothingInArchive)}});
  }
  to_.progress.tell_together(results);
}

}  // namespace warpline
