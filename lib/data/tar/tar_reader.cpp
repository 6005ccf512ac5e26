#include "data/tar/tar_reader.h"

#include "codecs/formats.h"
#include "core/error.h"
#include "data/files/exclusion.h"
#include "data/files/inputs.h"
#include "data/files/transform_file.h"

namespace warpline {
namespace {

constexpr std::size_t kSamplesAtOnce = 32;
/// A GPU's run takes samples in bursts of a batch.
constexpr std::size_t kSamplesAhead = 512;

bool is_transform_file(const Member& member) {
  return member.is_regular && member.input.path.ends_with(kTransformSuffix);
}

}  // namespace

TarReader::TarReader(const std::vector<Input>& inputs, const Indices& chosen, const Chain& chain,
                     std::span<const std::string> exclude, std::size_t spool_bytes)
    : inputs_(inputs),
      chosen_(chosen),
      first_step_(chain.front().traits),
      boxes_(chain.boxes()),
      exclude_(exclude),
      reads_transforms_(reads_transform_files(chain)),
      drops_transforms_(reads_transforms_ || transform_file_written_by(chain) != TransformFile::never),
      spool_bytes_(spool_bytes),
      may_read_ahead_(std::ranges::none_of(
          inputs, [](const Input& input) { return input.held && input.held->is_start_of_pipe; })) {
  try {
    if (may_read_ahead_) scout_ = std::jthread([this](const std::stop_token& stop) { read_ahead(stop); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the workers then read, as from a pipe
  }
}

bool TarReader::has(std::size_t number) {
  if (!scout_.joinable()) {
    const std::lock_guard lock(reading_);
    while (number >= count_ && read_next()) {
    }
    return number < count_;
  }
  if (number % kSamplesAtOnce != 0 && number < count_) return true;
  std::unique_lock lock(window_mutex_);
  if (number >= asked_) {
    asked_ = number + 1;
    is_wanted_.notify_one();
  }
  has_grown_.wait(lock, [&] { return number < count_ || has_ended_; });
  return number < count_;
}

void TarReader::read_ahead(const std::stop_token& stop) {
  std::vector<std::unique_ptr<Entry>> released;
  for (bool has_more = true; has_more;) {
    for (std::size_t i = 0; i < kSamplesAtOnce && has_more; ++i) {
      // Each new entry takes the memory of one that has just gone.
      if (!released.empty()) released.pop_back();
      has_more = read_next();
    }
    std::unique_lock lock(window_mutex_);
    if (released.empty()) released.swap(released_);
    has_ended_ = !has_more;
    has_grown_.notify_all();
    has_more = has_more && is_wanted_.wait(lock, stop, [this] { return count_ < asked_ + kSamplesAhead; });
  }
}

Sample TarReader::get(std::size_t number) {
  const std::lock_guard lock(window_mutex_);
  return window_[number - first_]->sample;
}

void TarReader::release(std::size_t number) {
  std::unique_ptr<Entry> entry;
  const std::lock_guard lock(window_mutex_);
  entry = std::move(window_[number - first_]);
  if (scout_.joinable() && !has_ended_) released_.push_back(std::move(entry));
  for (; !window_.empty() && !window_.front(); ++first_) window_.pop_front();
}

bool TarReader::read_next() {
  if (next_input_ == chosen_.size()) return false;
  const std::size_t origin = chosen_[next_input_];
  std::unique_ptr<Entry> entry = read_entry();
  entry->sample.number = count_;
  entry->sample.origin = origin;
  const std::lock_guard lock(window_mutex_);
  window_.push_back(std::move(entry));
  ++count_;
  return true;
}

std::unique_ptr<TarReader::Entry> TarReader::read_entry() {
  const Input& input = inputs_[chosen_[next_input_]];
  auto whole = [&] { return std::make_unique<Entry>(Entry{{.input = &input, .error = error_of(input)}}); };
  if (!input.is_archive) {
    ++next_input_;
    return whole();
  }
  std::optional<InputError> damage;
  try {
    if (std::unique_ptr<Entry> member = is_stopping_ ? nullptr : read_member(input)) return member;
  } catch (const std::exception&) {
    damage = current_input_error();
  }
  std::unique_ptr<Entry> end = whole();
  end->sample.kind = Sample::Kind::end_of_archive;
  end->sample.error = damage;
  if (scanner_) {
    // A record for resuming must be of the file that was read, whatever has its name by now.
    end->member.input = input;
    end->member.input.held = std::make_shared<const Held>(Held{scanner_->file()});
    end->sample.input = &end->member.input;
  }
  scanner_.reset();
  ++next_input_;
  return end;
}

void TarReader::open_archive(const Input& archive) {
  transforms_.clear();
  missed_transforms_.clear();
  first_boxless_.reset();
  if (scanner_.emplace(archive, spool_bytes_).is_pipe() || !reads_transforms_) return;
  // A transform file may come after its results, as when a folder was packed.
  TarScanner ahead(archive, spool_bytes_);
  while (const std::optional<TarScanner::Found> found = ahead.next()) {
    const Input& member = found->member.input;
    if (is_transform_file(found->member) && !found->error)
      transforms_.insert_or_assign(std::string(plain_member_name(member.relative())), member.open());
  }
}

std::unique_ptr<TarReader::Entry> TarReader::read_member(const Input& archive) {
  if (!scanner_) open_archive(archive);
  TarScanner& scanner = scanner_.value();
  std::optional<TarScanner::Found> found = scanner.next();
  while (found && is_left_out(*found)) found = scanner.next();
  if (!found && first_boxless_ && !first_boxless_->empty())
    fail(ErrorCode::mismatch, "the table of `boxes` names none of its pictures, such as {}", *first_boxless_);
  if (!found) return nullptr;

  auto entry = std::make_unique<Entry>(Entry{{.error = found->error}, std::move(found->member)});
  Member& member = entry->member;
  entry->sample.input = &member.input;
  entry->sample.member = &member;
  if (!is_data(member)) {
    entry->sample.kind = Sample::Kind::companion;
  } else if (!member.is_regular && !entry->sample.error) {
    entry->sample.error = {
        ErrorCode::unsupported,
        message("it is a hard link to {}, which is not at hand; a pipe cannot go back to it",
                member.link_target)};
  } else if (reads_transforms_) {
    attach_transform(member.input);
  }
  return entry;
}

// A transform file that it leaves out of a pipe is kept for the results that follow it.
bool TarReader::is_left_out(const TarScanner::Found& found) {
  const Member& member = found.member;
  if (found.error) return false;
  if (!drops_transforms_ || !is_transform_file(member)) {
    if (boxes_ == nullptr || !is_data(member)) return false;
    const bool has_none = boxes_->boxes_of(member.input.relative()).empty();
    if (!has_none || !first_boxless_)
      first_boxless_ = has_none ? plain_member_name(member.input.relative()) : "";
    return has_none;
  }
  const std::string name(plain_member_name(member.input.relative()));
  if (missed_transforms_.contains(name))
    fail(ErrorCode::unsupported,
         "{} comes after the results that need it; name the archive as a file, and not through a pipe", name);
  if (scanner_.value().is_pipe() && reads_transforms_)
    transforms_.insert_or_assign(name, member.input.open());
  return true;
}

bool TarReader::is_data(const Member& member) const {
  const std::string_view name = file_name_of(member.input.path);
  if ((!member.is_regular && member.link_target.empty()) || name.starts_with('.') ||
      !is_wanted(name, first_step_))
    return false;
  if (is_excluded_with_folders(exclude_, plain_member_name(member.input.relative()))) return false;
  // Beside pictures, an array usually holds labels, boxes or an embedding, which resizing would spoil.
  return format_named_by(extension_of(name)) != Format::npy || first_step_.input.is_numeric_result ||
         first_step_.input.kind != InputKind::picture || reads_transforms_;
}

void TarReader::attach_transform(Input& input) {
  for (std::string& name : transform_names_for(plain_member_name(input.relative()))) {
    if (const auto found = transforms_.find(name); found != transforms_.end()) {
      input.held = std::make_shared<const Held>(Held{input.open(), true, false, found->second});
      return;
    }
    if (!may_read_ahead_) missed_transforms_.insert(std::move(name));
  }
}

}  // namespace warpline
