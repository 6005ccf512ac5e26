#include "core/escape.h"

#include <fmt/format.h>
#include <algorithm>

namespace warpline {
namespace {

unsigned byte_at(std::string_view text, std::size_t index) {
  return static_cast<unsigned char>(text[index]);
}

/// Returns the length of the well-formed UTF-8 sequence that `text` starts with (RFC 3629), or 0.
std::size_t sequence_length(std::string_view text) {
  const unsigned lead = byte_at(text, 0);
  if (lead < 0x80) return 1;
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  // The second byte's range rules out overlong forms, surrogates and what lies beyond Unicode.
  const unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte_at(text, 1) < least || byte_at(text, 1) > most) return 0;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte_at(text, i) & 0xC0U) != 0x80) return 0;
  }
  return length;
}

enum class Unit { ordinary, control, stray_byte };

template <typename Spell>
std::string respell(std::string_view text, Spell spell) {
  std::string spelled;
  while (!text.empty()) {
    const std::size_t length = sequence_length(text);
    const std::string_view unit = text.substr(0, length == 0 ? 1 : length);
    const unsigned lead = byte_at(unit, 0);
    const bool is_control =
        lead < 0x20 || lead == 0x7F || (length == 2 && lead == 0xC2 && byte_at(unit, 1) < 0xA0);
    // A control code's last byte is its code point.
    spelled += spell(length == 0  ? Unit::stray_byte
                     : is_control ? Unit::control
                                  : Unit::ordinary,
                     unit, byte_at(unit, unit.size() - 1));
    text.remove_prefix(unit.size());
  }
  return spelled;
}

}  // namespace

std::string json_string(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }))
    return fmt::format("\"{}\"", bytes);
  return '"' +
         respell(bytes,
                 [](Unit kind, std::string_view unit, unsigned code) {
                   if (kind != Unit::ordinary)
                     return fmt::format("\\u{:04x}", kind == Unit::stray_byte ? 0xDC00 + code : code);
                   return unit == "\"" || unit == "\\" ? fmt::format("\\{}", unit) : std::string(unit);
                 }) +
         '"';
}

std::string printable(std::string_view bytes) {
  return respell(bytes, [](Unit kind, std::string_view unit, unsigned code) {
    return kind == Unit::ordinary ? std::string(unit) : fmt::format("\\x{:02x}", code);
  });
}

}  // namespace warpline
