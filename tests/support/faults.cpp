// Preloaded into the program, this stands in for systems that the tests have no access to. WARPLINE_FAULTS
// lists them, with commas between:
//
//   no-stamps     The disk holds no extended attributes.
//   no-unnamed    It has neither O_TMPFILE nor hard links, as exFAT.
//   no-case       It ignores the case of letters in the names that are looked up.
//   smb           A shared lock forbids writing the bytes that it covers.
//   close=N       Closing the Nth file that was written, from 1, reports a full disk.
//   link=N        Giving the Nth file a name finds the disk full.
//   log           Each sync and rename is told on stderr.
//   no-cufft      That library is missing.
//   no-plugins    libheif has no decoders.

#include <dlfcn.h>
#include <fcntl.h>
#include <libheif/heif.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

namespace {

/// What follows that fault's name in the list, or null.
const char* fault(const char* name) {
  const char* list = std::getenv("WARPLINE_FAULTS");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  const char* found = list != nullptr ? std::strstr(list, name) : nullptr;
  return found != nullptr ? found + std::strlen(name) : nullptr;
}

bool is_due(const char* name, std::atomic<int>& count) {
  const char* number = fault(name);
  return number != nullptr && ++count == std::strtol(number, nullptr, 10);
}

int failure(int error) {
  errno = error;
  return -1;
}

/// dlsym is replaced below, so the system's is found by its version.
void* find(void* library, const char* name) {
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (void* own = ::dlvsym(RTLD_NEXT, "dlsym", version))
      return reinterpret_cast<void* (*)(void*, const char*)>(own)(library, name);
  }
  std::abort();
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): it takes a name
#define REAL(name) reinterpret_cast<decltype(&name)>(find(RTLD_NEXT, #name))

enum State : char { kPlain, kWritten, kLocked };
std::array<std::atomic<State>, 1024> states;

std::atomic<State>& state_of(int file) {
  return states[static_cast<std::size_t>(file) % states.size()];
}

/// The name in the same folder that differs in case alone, if there is one.
std::string as_on_disk(const char* path) {
  std::error_code ignored;
  const std::filesystem::path given(path);
  for (const auto& entry : std::filesystem::directory_iterator(given.parent_path(), ignored)) {
    if (::strcasecmp(entry.path().filename().c_str(), given.filename().c_str()) == 0) return entry.path();
  }
  return path;
}

int has_no_decoder(heif_compression_format /*format*/) {
  return 0;
}

heif_error decode_nothing() {
  return {static_cast<heif_error_code>(11), heif_suberror_Unspecified, "Error while loading plugin"};
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the system's headers use reserved names
extern "C" {

int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const auto mode = va_arg(rest, mode_t);
  va_end(rest);
  if ((flags & O_TMPFILE) == O_TMPFILE && fault("no-unnamed") != nullptr) return failure(EOPNOTSUPP);
  const int file = REAL(open)(path, flags, mode);
  if (file >= 0) state_of(file) = (flags & O_ACCMODE) != O_RDONLY ? kWritten : kPlain;
  return file;
}

int close(int file) {
  static std::atomic<int> count;
  const bool was_written = state_of(file).exchange(kPlain) == kWritten;
  const int result = REAL(close)(file);
  return was_written && is_due("close=", count) ? failure(ENOSPC) : result;
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  static std::atomic<int> count;
  if (fault("no-unnamed") != nullptr) return failure(EPERM);
  return is_due("link=", count) ? failure(ENOSPC) : REAL(linkat)(from_folder, from, to_folder, to, flags);
}

int lstat(const char* path, struct stat* status) noexcept {
  return REAL(lstat)(fault("no-case") != nullptr ? as_on_disk(path).c_str() : path, status);
}

int fsetxattr(int file, const char* name, const void* value, size_t size, int flags) noexcept {
  return fault("no-stamps") != nullptr ? failure(ENOTSUP) : REAL(fsetxattr)(file, name, value, size, flags);
}

ssize_t lgetxattr(const char* path, const char* name, void* value, size_t size) noexcept {
  return fault("no-stamps") != nullptr ? failure(ENOTSUP) : REAL(lgetxattr)(path, name, value, size);
}

int flock(int file, int operation) noexcept {
  if ((operation & LOCK_SH) != 0) state_of(file) = kLocked;
  return REAL(flock)(file, operation);
}

int fcntl(int file, int command, ...) {
  std::va_list rest;
  va_start(rest, command);
  auto* range = va_arg(rest, struct flock*);
  va_end(rest);
  const bool locks =
      command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_SETLKW;
  if (locks && range->l_type == F_RDLCK && range->l_start < INT32_MAX) state_of(file) = kLocked;
  return REAL(fcntl)(file, command, range);
}

ssize_t write(int file, const void* bytes, size_t count) {
  return state_of(file) == kLocked && fault("smb") != nullptr ? failure(EACCES)
                                                              : REAL(write)(file, bytes, count);
}

int fsync(int file) {
  if (fault("log") != nullptr) std::fputs("sync\n", stderr);
  return REAL(fsync)(file);
}

int rename(const char* from, const char* to) noexcept {
  if (fault("log") != nullptr) std::fputs("rename\n", stderr);
  return REAL(rename)(from, to);
}

void* dlopen(const char* name, int flags) noexcept {
  const bool is_missing =
      name != nullptr && std::strstr(name, "libcufft") != nullptr && fault("no-cufft") != nullptr;
  return is_missing ? nullptr : REAL(dlopen)(name, flags);
}

void* dlsym(void* library, const char* name) noexcept {
  if (fault("no-plugins") != nullptr && std::strcmp(name, "heif_have_decoder_for_format") == 0)
    return reinterpret_cast<void*>(has_no_decoder);
  if (fault("no-plugins") != nullptr && std::strcmp(name, "heif_decode_image") == 0)
    return reinterpret_cast<void*>(decode_nothing);
  return find(library, name);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
