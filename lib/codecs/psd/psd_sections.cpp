#include "codecs/psd/psd_sections.h"

#include "codecs/numbers.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

class Cursor {
 public:
  explicit Cursor(ByteView bytes) : rest_(bytes) {}

  ByteView rest() const { return rest_; }

  ByteView take(std::uint64_t count) {
    if (count > rest_.size()) fail(ErrorCode::damaged, "PSD: the file ends early");
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  std::uint64_t number(std::size_t width) { return wide_number(take(width), std::endian::big); }

  /// Takes a length of `width` bytes, and returns that many of the bytes after it.
  ByteView section(std::size_t width) { return take(number(width)); }
  /// Passes the padding after `count` bytes, as far as it is there.
  void align(std::size_t count, std::size_t multiple) {
    take(std::min(round_up(count, multiple) - count, rest_.size()));
  }

 private:
  ByteView rest_;
};

std::map<std::uint32_t, ByteView> resources_in(Cursor section) {
  std::map<std::uint32_t, ByteView> resources;
  while (section.rest().size() >= 12) {
    section.take(4);
    const auto id = static_cast<std::uint32_t>(section.number(2));
    section.align(1 + section.section(1).size(), 2);
    const ByteView content = section.section(4);
    section.align(content.size(), 2);
    resources.emplace(id, content);
  }
  return resources;
}

/// Tells whether the merged picture has transparency, which a negative count of layers or a block of its own
/// declares. There is no result if there are no layers.
std::optional<bool> declares_transparency(Cursor section, bool is_large) {
  const std::size_t width = is_large ? 8 : 4;
  if (section.rest().size() < width) return std::nullopt;
  ByteView layers = section.section(width);
  if (section.rest().size() >= 4) section.section(4);
  // With 16 or 32 bits the layers are in a tagged block.
  while (section.rest().size() >= 8 + width && as_text(section.take(4)).starts_with("8B")) {
    const std::string_view key = as_text(section.take(4));
    if (key == "Mtrn" || key == "Mt16" || key == "Mt32") return true;
    const bool holds_layers = key == "Lr16" || key == "Lr32";
    const std::uint64_t length = section.number(holds_layers ? width : 4);
    if (length > section.rest().size()) break;
    const ByteView content = section.take(length);
    section.align(length, 4);
    if (holds_layers) layers = content;
  }
  return layers.size() < 2 ? std::nullopt : std::optional(layers[0] >= 0x80);
}

}  // namespace

PsdSections::PsdSections(ByteView file) {
  Cursor cursor(file);
  cursor.take(4);
  const std::uint64_t version = cursor.number(2);
  cursor.take(6);
  is_large = version == 2;
  channels = static_cast<int>(cursor.number(2));
  size.height = static_cast<std::int64_t>(cursor.number(4));
  size.width = static_cast<std::int64_t>(cursor.number(4));
  bits = static_cast<int>(cursor.number(2));
  mode = cursor.number(2);
  if ((version != 1 && !is_large) || std::min(size.width, size.height) < 1 ||
      std::max(size.width, size.height) > kMaxSide)
    fail(ErrorCode::damaged, "PSD: the header is damaged");
  color_table = cursor.section(4);
  resources = resources_in(Cursor(cursor.section(4)));
  // Photoshop names every selection that it saves. Programs that write no layers and no names mean alpha.
  has_transparency =
      declares_transparency(Cursor(cursor.section(is_large ? 8 : 4)), is_large)
          .value_or(!resources.contains(kChannelNames) && !resources.contains(kUnicodeChannelNames));
  compression = cursor.number(2);
  pixels = cursor.rest();
}

ByteView PsdSections::resource(Resource id) const {
  const auto found = resources.find(id);
  return found == resources.end() ? ByteView() : found->second;
}

}  // namespace warpline
