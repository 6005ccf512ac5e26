#include "io/stamp.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>

#include "core/byte_order.h"
#include "core/error.h"
#include "core/paths.h"

namespace warpline {
namespace {

constexpr const char* kStampName = "user.warpline";
constexpr const char* kAccessListName = "system.posix_acl_access";

/// Nothing, with `errno` set, if the file has none.
std::optional<Digest> stamp_on(const std::string& path) {
  Digest stamp;
  errno = 0;
  if (::lgetxattr(path.c_str(), kStampName, &stamp, sizeof(stamp)) != sizeof(stamp)) return std::nullopt;
  return stamp;
}

}  // namespace

void Stamper::add(ByteView bytes) {
  const std::size_t in_head = std::min(bytes.size(), kHeadBytes - head_.size());
  append(head_, bytes.first(in_head));
  tail_.add(bytes.subspan(in_head));
}

void Stamper::rewrite_start(ByteView bytes) {
  if (bytes.size() > head_.size()) throw std::length_error("only the head of a file can be rewritten");
  std::ranges::copy(bytes, head_.begin());
}

Digest Stamper::stamp() const {
  const std::array parts = {digest_of(head_), tail_.digest()};
  return digest_of(bytes_of<Digest>(parts));
}

std::optional<Digest> stamp_of_content(const Descriptor& file) {
  Stamper stamper;
  if (!file.read_blocks([&](ByteView block) { stamper.add(block); })) return std::nullopt;
  return stamper.stamp();
}

void put_stamp(const Descriptor& file, Digest stamp) {
  ::fsetxattr(file.get(), kStampName, &stamp, sizeof(stamp), 0);
}

OlderFile::OlderFile(std::string path)
    : path_(std::move(path)), exists_(::lstat(path_.c_str(), &status_) == 0) {}

const std::optional<Digest>& OlderFile::content() {
  if (!std::exchange(is_read_, true))
    content_ = stamp_of_content(Descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
  return content_;
}

bool OlderFile::is_own() {
  if (!is_regular()) return false;
  if (status_.st_size == 0) return true;
  const std::optional<Digest> stamp = stamp_on(path_);
  return stamp && stamp == content();
}

bool OlderFile::has_stamp() const {
  return stamp_on(path_).has_value();
}

bool OlderFile::holds(std::uint64_t size, Digest stamp) {
  if (!is_link()) return is_regular() && std::cmp_equal(status_.st_size, size) && content() == stamp;
  const auto target = status_of(path_);
  return target && target->is_regular && target->size == size && content() == stamp;
}

void OlderFile::adopt(Digest stamp) const {
  if (is_regular() && stamp_on(path_) != stamp)
    ::lsetxattr(path_.c_str(), kStampName, &stamp, sizeof(stamp), 0);
}

bool OlderFile::pass_rights_to(const Descriptor& file) const {
  struct stat fresh {};
  if (!is_regular() || ::fstat(file.get(), &fresh) != 0) return true;
  if ((fresh.st_uid != status_.st_uid || fresh.st_gid != status_.st_gid) &&
      ::fchown(file.get(), status_.st_uid, status_.st_gid) != 0) {
    [[maybe_unused]] const int ignored = ::fchown(file.get(), fresh.st_uid, status_.st_gid);
  }
  // With a list, the group's bits of the mode are its mask, and would alone open the file to the group.
  if (const ssize_t size = ::lgetxattr(path_.c_str(), kAccessListName, nullptr, 0); size > 0) {
    Bytes list(size);
    if (::lgetxattr(path_.c_str(), kAccessListName, list.data(), list.size()) == size)
      ::fsetxattr(file.get(), kAccessListName, list.data(), list.size(), 0);
  } else {
    ::fremovexattr(file.get(), kAccessListName);
  }
  return fresh.st_mode == status_.st_mode || ::fchmod(file.get(), status_.st_mode & ALLPERMS) == 0 ||
         errno == ENOTSUP || errno == EPERM || errno == ENOSYS;
}

void OlderFile::refuse() const {
  const std::string_view why =
      is_link()     ? "is a link"
      : has_stamp() ? "has changed since warpline wrote it"
      : errno == ENOTSUP
          ? "its disk cannot hold the stamp (an extended attribute) by which warpline knows its own "
            "files"
          : "is not one of warpline's own files";
  fail(ErrorCode::exists, "{} exists, and {}; add `overwrite` to replace it", path_, why);
}

}  // namespace warpline
