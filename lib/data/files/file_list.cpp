#include "data/files/file_list.h"

#include <cstdio>
#include <memory>

#include "core/byte_order.h"
#include "core/error.h"
#include "core/text.h"
#include "io/text_file.h"

namespace warpline {
namespace {

/// It may be a pipe, which has no size.
Bytes read_to_end(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"), std::fclose);
  std::FILE* stream = path == "-" ? stdin : file.get();
  Bytes bytes;
  Bytes block(65536);
  while (stream != nullptr && std::feof(stream) == 0 && std::ferror(stream) == 0)
    append(bytes, {block.data(), std::fread(block.data(), 1, block.size(), stream)});
  if (stream == nullptr || std::ferror(stream) != 0)
    fail(ErrorCode::unreadable, "cannot read: {}", errno_text());
  return bytes;
}

}  // namespace

std::vector<std::string> read_file_list(const std::string& path) try {
  const std::string text = text_of(read_to_end(path));
  const char separator = text.find('\0') != std::string::npos ? '\0' : '\n';
  std::vector<std::string> names;
  for (std::string_view name : split(text, separator)) {
    if (separator == '\n' && name.ends_with('\r')) name.remove_suffix(1);
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
} catch (const InputError& error) {
  refuse("`files_from` {}: {}", path, error.what());
}

}  // namespace warpline
