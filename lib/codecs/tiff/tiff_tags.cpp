#include "codecs/tiff/tiff_tags.h"

#include <array>
#include <set>

#include "codecs/numbers.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

struct Type {
  std::size_t number_bytes;
  /// A rational is two.
  std::size_t numbers;
};

constexpr std::array<Type, 13> kTypes = {
    {{0, 0}, {1, 1}, {1, 1}, {2, 1}, {4, 1}, {4, 2}, {1, 1}, {1, 1}, {2, 1}, {4, 1}, {4, 2}, {4, 1}, {8, 1}}};

class DirectoryReader {
 public:
  explicit DirectoryReader(const TiffBlock& block) : block_(block), allowance_(block.size()) {}

  TiffDirectory read(std::size_t start, const TagFilter& is_wanted) {
    TiffDirectory directory;
    const std::size_t end = block_.link_after(start);
    for (std::size_t entry = start + 2; entry < end; entry += TiffBlock::kEntryBytes) {
      const std::uint32_t tag = block_.number(entry, 2);
      if (entry + TiffBlock::kEntryBytes > block_.size()) break;
      if (!is_wanted(tag) || directory.contains(tag)) continue;
      if (tag != kExifDirectoryTag && tag != kGpsDirectoryTag && tag != kInteroperabilityTag) {
        if (auto values = read_values(entry)) directory[tag] = std::move(*values);
      } else if (block_.number(entry + 8, 4) != 0 && followed_.insert(tag).second) {
        TiffDirectory below = read(block_.number(entry + 8, 4), is_any_tag);
        if (!below.empty())
          directory[tag] = {TiffEntry::kLong, 1, {}, std::make_shared<TiffDirectory>(std::move(below))};
      }
    }
    return directory;
  }

 private:
  std::optional<TiffEntry> read_values(std::size_t entry) {
    const std::uint32_t code = block_.number(entry + 2, 2);
    const std::uint32_t count = block_.number(entry + 4, 4);
    const Type type = kTypes[code < kTypes.size() ? code : 0];
    const std::size_t size = type.number_bytes * type.numbers * count;
    const std::size_t start = size <= 4 ? entry + 8 : block_.number(entry + 8, 4);
    if (size == 0 || start + size > block_.size() || size > allowance_) return std::nullopt;
    allowance_ -= size;
    Bytes values = block_.copy(start, size);
    if (block_.order() == std::endian::big) swap_bytes(values, type.number_bytes);
    return TiffEntry{code, count, std::move(values), nullptr};
  }

  TiffBlock block_;
  /// Entries may all point at the same bytes, which must not multiply them.
  std::size_t allowance_;
  /// Each kind of directory is read once, so that none can lead back to itself.
  std::set<std::uint32_t> followed_;
};

}  // namespace

Bytes TiffBlock::copy(std::size_t offset, std::size_t count) const {
  if (file == nullptr) return copy_of(bytes.subspan(offset, count));
  Bytes stretch(count);
  file->read(offset, stretch);
  return stretch;
}

std::endian TiffBlock::order() const {
  return as_text(bytes).starts_with("MM") ? std::endian::big : std::endian::little;
}

std::uint32_t TiffBlock::number(std::size_t offset, std::size_t width) const {
  constexpr std::uint32_t kClassicTiff = 42;
  if (order() == std::endian::little && !as_text(bytes).starts_with("II")) return 0;
  if (read_number(bytes, 2, 2, order()) != kClassicTiff) return 0;
  if (file != nullptr && offset + width <= size())
    return read_number(copy(offset, width), 0, width, order()).value_or(0);
  return read_number(bytes, offset, width, order()).value_or(0);
}

std::size_t TiffBlock::link_after(std::size_t directory) const {
  return directory + 2 + number(directory, 2) * kEntryBytes;
}

std::optional<TiffBlock::Field> TiffBlock::field_of(std::size_t directory, std::uint32_t tag) const {
  const std::size_t end = directory == 0 ? 0 : std::min(link_after(directory), size());
  for (std::size_t entry = directory + 2; entry < end; entry += kEntryBytes) {
    const Field field{entry + 8, number(entry + 2, 2) == TiffEntry::kShort ? 2U : 4U};
    if (number(entry, 2) == tag && field.offset + field.width <= end) return field;
  }
  return std::nullopt;
}

std::uint32_t TiffBlock::value_of(std::size_t directory, std::uint32_t tag) const {
  const std::optional<Field> field = field_of(directory, tag);
  return field ? number(field->offset, field->width) : 0;
}

std::uint32_t TiffEntry::number(std::size_t index) const {
  const std::size_t width = type == TiffEntry::kShort ? 2 : 4;
  return little_endian_at(values, index * width, width);
}

TiffDirectory read_directory(const TiffBlock& block, std::size_t start, const TagFilter& is_wanted) {
  return start == 0 ? TiffDirectory() : DirectoryReader(block).read(start, is_wanted);
}

std::pair<std::size_t, std::size_t> append_directory(Bytes& block, const TiffDirectory& directory,
                                                     DirectoryPlace place) {
  const auto reserve = [&](std::size_t bytes) {
    const std::size_t start = round_up<std::size_t>(block.size(), 2);
    block.resize(start + bytes);
    return start;
  };
  const auto put = [&](std::size_t offset, std::size_t width, std::uint64_t value) {
    write_number(block, offset, width, std::endian::little, value);
  };
  // An entry is a tag, a type, and then a count and a value or an offset of this width.
  const std::size_t wide = place.is_big_tiff ? 8 : 4;
  const std::size_t count_bytes = place.is_big_tiff ? 8 : 2;
  const std::size_t entry_bytes = 4 + 2 * wide;
  const std::size_t start = reserve(count_bytes + directory.size() * entry_bytes + wide);
  put(start, count_bytes, directory.size());
  std::size_t entry = start + count_bytes;
  for (const auto& [tag, content] : directory) {
    put(entry, 2, tag);
    put(entry + 2, 2, content.directory && place.is_big_tiff ? TiffEntry::kLong8 : content.type);
    put(entry + 4, wide, content.count);
    const std::size_t field = entry + 4 + wide;
    std::size_t values = field;
    if (content.directory) {
      put(field, wide, place.origin + append_directory(block, *content.directory, place).first);
    } else if (content.values.size() > wide) {
      values = reserve(content.values.size());
      put(field, wide, place.origin + values);
    }
    std::ranges::copy(content.values, block.data() + values);
    entry += entry_bytes;
  }
  return {start, entry};
}

void set_first_directory(Bytes& block, const TiffDirectory& directory) {
  if (block.empty()) block = {'I', 'I', 42, 0, 0, 0, 0, 0};
  const std::size_t start = append_directory(block, directory).first;
  write_number(block, 4, 4, std::endian::little, start);
}

}  // namespace warpline
