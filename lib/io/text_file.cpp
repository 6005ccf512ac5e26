#include "io/text_file.h"

#include <iconv.h>

#include <memory>

#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {

std::string text_of(ByteView file) {
  const std::string_view raw = as_text(file);
  if (raw.starts_with("\xEF\xBB\xBF")) return std::string(raw.substr(3));
  if (!raw.starts_with("\xFF\xFE") && !raw.starts_with("\xFE\xFF")) return std::string(raw);
  iconv_t opened = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    fail(ErrorCode::unsupported, "this system cannot convert UTF-16; save the file as UTF-8");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string text(raw.size() / 2 * 3, '\0');
  char* from = const_cast<char*>(raw.data());
  char* to = text.data();
  std::size_t unread = raw.size();
  std::size_t room = text.size();
  ::iconv(converter.get(), &from, &unread, &to, &room);
  if (unread > 0) fail(ErrorCode::damaged, "the UTF-16 text is broken at byte {}", raw.size() - unread);
  text.resize(text.size() - room);
  return text;
}

}  // namespace warpline
