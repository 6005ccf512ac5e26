#include "data/tar/tar_scanner.h"

#include "data/tar/libarchive.h"
#include "io/spool.h"
#include "io/standard_streams.h"

namespace warpline {
namespace {

/// Whether unpacking it would stay inside the folder.
bool is_safe_name(std::string_view name) {
  return !name.empty() && !name.starts_with('/') && std::ranges::count(split(name, '/'), "..") == 0;
}

std::string text_or_empty(const char* text) {
  return text != nullptr ? text : "";
}

}  // namespace

TarScanner::TarScanner(const Input& input, std::size_t spool_bytes)
    : path_(input.path),
      file_(input.open()),
      is_pipe_(input.held && input.held->is_start_of_pipe),
      spool_bytes_(spool_bytes),
      // In a file, one read covers a header with its pax or long-name blocks.
      block_(is_pipe_ ? kMiB / 4 : 4 * kTarBlockBytes) {
  const Libarchive& lib = Libarchive::get();
  archive_ = {lib.read_new(), lib.read_free};
  if (!archive_) throw std::bad_alloc();
  const auto read = [](archive*, void* self, const void** block) -> la_ssize_t {
    return static_cast<TarScanner*>(self)->supply(block);
  };
  const auto skip = [](archive*, void* self, la_int64_t count) -> la_int64_t {
    static_cast<TarScanner*>(self)->offset_ += count;
    return count;
  };
  // Without that option, the members of a second archive that was appended with `cat` would be lost
  // unnoticed.
  if (lib.read_support_format_tar(archive_.get()) != ARCHIVE_OK ||
      lib.read_set_options(archive_.get(), "read_concatenated_archives") != ARCHIVE_OK ||
      lib.read_open2(archive_.get(), this, nullptr, read, is_pipe_ ? nullptr : +skip, nullptr) !=
          ARCHIVE_OK) {
    if (read_error_) fail_to_read();
    fail(ErrorCode::damaged,
         "not a tar archive, or one whose first header is damaged; if it is compressed, unpack it into a "
         "pipe, as in 'gzip -dc FILE | warpline ... -'");
  }
}

std::int64_t TarScanner::supply(const void** block) noexcept try {
  *block = block_.data();
  if (offset_ >= file_.size()) return is_pipe_ ? static_cast<std::int64_t>(read_standard_input(block_)) : 0;
  const std::span bytes =
      std::span(block_).first(std::min<std::uint64_t>(block_.size(), file_.size() - offset_));
  file_.read(offset_, bytes);
  offset_ += bytes.size();
  return std::ssize(bytes);
} catch (const std::exception&) {
  read_error_ = current_input_error();
  return ARCHIVE_FATAL;
}

std::optional<TarScanner::Found> TarScanner::next() {
  const Libarchive& lib = Libarchive::get();
  const std::shared_ptr<archive_entry> header(lib.entry_new(), lib.entry_free);
  if (!header) throw std::bad_alloc();
  // A warning is about a name that is not in the locale's encoding, and names are bytes here.
  const int status = lib.read_next_header2(archive_.get(), header.get());
  if (status == ARCHIVE_EOF) {
    const std::int64_t marker =
        lib.filter_bytes(archive_.get(), 0) - lib.read_header_position(archive_.get());
    if (marker < std::int64_t{kTarBlockBytes})
      fail(ErrorCode::damaged, "tar: there is no end marker after {}, so the archive seems to be cut short",
           last_name_);
    return std::nullopt;
  }
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail_to_read();

  const std::string name = text_or_empty(lib.entry_pathname(header.get()));
  Found found;
  Member& member = found.member;
  member.input = {path_ + "/" + name, static_cast<std::uint32_t>(path_.size() + 1)};
  member.header = header;
  member.link_target = text_or_empty(lib.entry_hardlink(header.get()));
  InputFile content{Buffer()};
  if (!is_safe_name(name) || (!member.link_target.empty() && !is_safe_name(member.link_target))) {
    found.error = {ErrorCode::unsupported,
                   "its name or its link is empty, absolute or has '..', so it could leave the folder that "
                   "it is unpacked in"};
  } else if (lib.entry_sparse_count(header.get()) > 0) {
    found.error = {ErrorCode::unsupported,
                   "it is stored as a sparse file; pack the archive again without holes"};
  }
  if (!member.link_target.empty()) {
    for (const auto& [hash, content_place] : std::exchange(unindexed_, {})) places_[hash] = content_place;
    const auto place = places_.find(hash_of(plain_member_name(member.link_target)));
    member.is_regular = place != places_.end();
    if (member.is_regular) content = file_.part(place->second.first, place->second.second);
  } else if (lib.entry_filetype(header.get()) == AE_IFREG) {
    member.is_regular = true;
    if (!found.error) content = take_content(name, lib.entry_size(header.get()));
  }
  member.input.held = std::make_shared<const Held>(Held{std::move(content), true});
  last_name_ = name;
  return found;
}

InputFile TarScanner::take_content(std::string_view name, std::uint64_t size) {
  const Libarchive& lib = Libarchive::get();
  if (!is_pipe_) {
    const std::uint64_t start = lib.filter_bytes(archive_.get(), 0);
    if (start > file_.size() || size > file_.size() - start)
      fail(ErrorCode::damaged, "tar: the archive ends inside {}", name);
    unindexed_.push_back({hash_of(plain_member_name(name)), {start, size}});
    return file_.part(start, size);
  }
  Spool spool(spool_bytes_);
  while (spool.size() < size) {
    const void* block = nullptr;
    std::size_t count = 0;
    la_int64_t offset = 0;
    if (lib.read_data_block(archive_.get(), &block, &count, &offset) != ARCHIVE_OK) {
      if (read_error_) fail_to_read();
      fail(ErrorCode::damaged, "tar: the archive ends inside {}", name);
    }
    spool.append({static_cast<const std::uint8_t*>(block), count});
  }
  return spool.content();
}

void TarScanner::fail_to_read() const {
  if (read_error_) throw InputError(*read_error_);
  fail(ErrorCode::damaged, "tar: the header {} is damaged or cut short",
       last_name_.empty() ? "of the first member" : "after " + last_name_);
}

}  // namespace warpline
