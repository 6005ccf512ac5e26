#include "data/tar/tar_header.h"

#include <sys/stat.h>

#include <ctime>

#include "data/tar/libarchive.h"

namespace warpline {
namespace {

Bytes header_bytes(archive_entry& entry) {
  const Libarchive& lib = Libarchive::get();
  // The writer fills the member with zeros as it is freed. To refuse those ends that at once.
  struct Taken {
    Bytes header;
    bool is_whole = false;
  } taken;
  const std::unique_ptr<archive, int (*)(archive*)> writer(lib.write_new(), lib.write_free);
  if (!writer) throw std::bad_alloc();
  const auto take = [](archive*, void* bytes, const void* data, std::size_t size) -> la_ssize_t {
    if (static_cast<Taken*>(bytes)->is_whole) return ARCHIVE_FATAL;
    try {
      Bytes& all = static_cast<Taken*>(bytes)->header;
      all.insert(all.end(), static_cast<const std::uint8_t*>(data),
                 static_cast<const std::uint8_t*>(data) + size);
    } catch (const std::bad_alloc&) {
      return ARCHIVE_FATAL;
    }
    return static_cast<la_ssize_t>(size);
  };
  if (lib.write_set_format_gnutar(writer.get()) != ARCHIVE_OK ||
      lib.write_set_bytes_per_block(writer.get(), 0) != ARCHIVE_OK ||
      lib.write_open(writer.get(), &taken, nullptr, take, nullptr) != ARCHIVE_OK ||
      lib.write_header(writer.get(), &entry) < ARCHIVE_WARN) {
    const char* cause = lib.error_string(writer.get());
    fail(ErrorCode::write_failed, "cannot write its tar header: {}",
         cause != nullptr ? cause : "out of memory");
  }
  taken.is_whole = true;
  return std::move(taken.header);
}

}  // namespace

std::shared_ptr<archive_entry> entry_for(const Input& input) {
  const Libarchive& lib = Libarchive::get();
  std::shared_ptr<archive_entry> header(lib.entry_new(), lib.entry_free);
  if (!header) throw std::bad_alloc();
  struct stat status {};
  lib.entry_set_mtime(
      header.get(),
      !input.held && ::stat(input.path.c_str(), &status) == 0 ? status.st_mtime : ::time(nullptr), 0);
  lib.entry_set_perm(header.get(), 0644);
  return header;
}

Bytes bare_header(archive_entry& entry) {
  Libarchive::get().entry_set_size(&entry, 0);
  return header_bytes(entry);
}

Bytes file_header(archive_entry& entry, const std::string& name, std::uint64_t size) {
  const Libarchive& lib = Libarchive::get();
  lib.entry_copy_pathname(&entry, name.c_str());
  lib.entry_copy_hardlink(&entry, nullptr);
  lib.entry_set_filetype(&entry, AE_IFREG);
  lib.entry_set_size(&entry, static_cast<la_int64_t>(size));
  return header_bytes(entry);
}

}  // namespace warpline
