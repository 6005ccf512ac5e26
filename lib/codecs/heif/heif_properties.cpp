#include "codecs/heif/heif_properties.h"

#include <set>

#include "codecs/numbers.h"
#include "codecs/zero_tail.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

/// The version and the flags that some boxes start with.
constexpr std::size_t kVersionBytes = 4;

struct FileBox {
  std::string_view type;
  ByteView content;
};

std::vector<FileBox> boxes_in(ByteView bytes) {
  constexpr std::size_t kMostBoxes = 1 << 15;
  std::vector<FileBox> boxes;
  while (bytes.size() >= 8 && boxes.size() < kMostBoxes) {
    const std::uint32_t stated = big_endian_at(bytes, 0, 4);
    const std::size_t start = stated == 1 ? 16 : 8;
    const std::size_t size = stated == 1 ? big_endian_at(bytes, 12, 4) : stated == 0 ? bytes.size() : stated;
    if (size < start || size > bytes.size()) break;
    boxes.push_back({as_text(bytes.subspan(4, 4)), bytes.subspan(start, size - start)});
    bytes = bytes.subspan(size);
  }
  return boxes;
}

ByteView content_of(ByteView parent, std::string_view type) {
  const std::vector<FileBox> boxes = boxes_in(parent);
  const auto found = std::ranges::find(boxes, type, &FileBox::type);
  return found == boxes.end() ? ByteView() : found->content;
}

/// Calls `visit(item, property, entry)` for each entry of an `ipma` box, in order.
template <typename Visitor>
void for_each_association(ByteView associations, const std::vector<FileBox>& properties, Visitor visit) {
  const std::size_t id_bytes = big_endian_at(associations, 0, 1) == 0 ? 2 : 4;
  const std::size_t width = big_endian_at(associations, 3, 1) % 2 == 0 ? 1 : 2;
  for (std::size_t at = kVersionBytes + 4; at < associations.size();) {
    const std::uint32_t item = big_endian_at(associations, at, id_bytes);
    const std::size_t count = big_endian_at(associations, at + id_bytes, 1);
    at += id_bytes + 1;
    for (std::size_t i = 0; i < count; ++i, at += width) {
      // Properties count from 1, and the top bit only marks one as essential.
      const std::size_t index = big_endian_at(associations, at, width) % (1U << (8 * width - 1));
      if (index > 0 && index <= properties.size())
        visit(item, properties[index - 1], associations.subspan(at, width));
    }
  }
}

/// Calls `visit(item, bytes)` with the last extent of each item that an `iloc` box places within `file`.
template <typename Visitor>
void for_each_last_extent(ByteView locations, ByteView file, Visitor visit) {
  const std::uint32_t version = big_endian_at(locations, 0, 1);
  const std::uint32_t widths = big_endian_at(locations, kVersionBytes, 2);
  const std::size_t offset_bytes = widths >> 12U;
  const std::size_t length_bytes = widths >> 8U & 15U;
  const std::size_t extent_bytes = (version > 0 ? widths & 15U : 0) + offset_bytes + length_bytes;
  const std::size_t id_bytes = version < 2 ? 2 : 4;
  std::size_t at = kVersionBytes + 2 + id_bytes;
  const auto next = [&](std::size_t width) {
    std::uint64_t value = 0;
    for (; width > 0; --width) value = value << 8U | big_endian_at(locations, at++, 1);
    return value;
  };
  while (at < locations.size()) {
    const std::uint64_t item = next(id_bytes);
    const bool is_in_file = next(version > 0 ? 4 : 2) == 0;
    const std::uint64_t base = next(widths >> 4U & 15U);
    const std::uint64_t extents = next(2);
    if (extents == 0) continue;
    at += extents * extent_bytes - offset_bytes - length_bytes;
    const std::uint64_t offset = base + next(offset_bytes);
    const std::uint64_t length = next(length_bytes);
    if (is_in_file && offset <= file.size() && length <= file.size() - offset)
      visit(item, file.subspan(offset, length));
  }
}

/// Unset unless the box is a video decoder's configuration.
std::optional<bool> configures_gray(const FileBox& box) {
  if (box.type == "av1C") return (big_endian_at(box.content, 2, 1) & 0x10U) != 0;
  if (box.type == "hvcC") return big_endian_at(box.content, 16, 1) % 4 == 0;
  return std::nullopt;
}

/// Whether the item is made of others, as a grid is. Those are converted to RGB by properties of their own.
bool is_derived(std::uint32_t item, ByteView references) {
  const std::size_t id_bytes = big_endian_at(references, 0, 1) == 0 ? 2 : 4;
  return std::ranges::any_of(boxes_in(references.subspan(std::min(kVersionBytes, references.size()))),
                             [&](const FileBox& box) {
                               return box.type == "dimg" && big_endian_at(box.content, 0, id_bytes) == item;
                             });
}

/// Takes the content of an `av1C` box, and the last three bytes of an `nclx` one.
std::optional<YcbcrCoding> subsampled_coding(ByteView configuration, ByteView matrix_and_range) {
  const std::uint32_t flags = big_endian_at(configuration, 2, 1);
  if ((flags & 0x08U) == 0) return std::nullopt;
  return YcbcrCoding::numbered(big_endian_at(matrix_and_range, 0, 2),
                               (big_endian_at(matrix_and_range, 2, 1) & 0x80U) != 0, (flags & 0x04U) != 0);
}

std::int64_t frames_in_tracks(ByteView file) {
  // A phone's motion photo may bring a video's boxes too, but has none of the brands of a sequence.
  const std::string_view brands = as_text(content_of(file, "ftyp"));
  bool is_sequence = false;
  for (std::size_t at = 0; at < brands.size(); at += 4)
    is_sequence = is_sequence || brands.substr(at, 4) == "avis" || brands.substr(at, 4) == "msf1";
  std::int64_t most = 1;
  for (const FileBox& track : boxes_in(content_of(file, "moov"))) {
    if (!is_sequence || track.type != "trak") continue;
    ByteView sizes = track.content;
    for (const std::string_view type : {"mdia", "minf", "stbl", "stsz"}) sizes = content_of(sizes, type);
    // A count of 0 stands for samples that are listed elsewhere.
    const std::int64_t count = big_endian_at(sizes, kVersionBytes + 4, 4);
    most = std::max(most, count == 0 ? 2 : count);
  }
  return most;
}

}  // namespace

HeifProperties::HeifProperties(ByteView file) {
  ByteView meta = content_of(file, "meta");
  meta = meta.subspan(std::min(kVersionBytes, meta.size()));
  const ByteView choice = content_of(meta, "pitm");
  const std::uint32_t primary =
      big_endian_at(choice, kVersionBytes, big_endian_at(choice, 0, 1) == 0 ? 2 : 4);
  frames = frames_in_tracks(file);
  const ByteView properties = content_of(meta, "iprp");
  const std::vector<FileBox> all = boxes_in(content_of(properties, "ipco"));
  // A picture that is a grid has no configuration, but its tiles do.
  is_gray = std::ranges::any_of(all, [](const FileBox& box) { return configures_gray(box) == true; }) &&
            std::ranges::none_of(all, [](const FileBox& box) { return configures_gray(box) == false; });
  std::set<std::uint64_t> coded;
  ByteView av1_configuration;
  std::vector<ByteView> named_colors;
  for_each_association(content_of(properties, "ipma"), all,
                       [&](std::uint32_t item, const FileBox& box, ByteView entry) {
                         if (box.type == "irot" || box.type == "imir") turns.push_back(entry);
                         if (configures_gray(box).has_value()) coded.insert(item);
                         if (item != primary) return;
                         const std::uint32_t value = big_endian_at(box.content, 0, 1);
                         // A quarter turn anticlockwise exchanges the axes, and then mirrors the rows' order.
                         for (std::uint32_t left = box.type == "irot" ? value % 4 : 0; left > 0; --left) {
                           is_transposed = !is_transposed;
                           flips_down = !std::exchange(flips_across, flips_down);
                         }
                         if (bool& flips = value % 2 == 0 ? flips_down : flips_across; box.type == "imir")
                           flips = !flips;
                         is_gray = configures_gray(box).value_or(is_gray);
                         if (box.type == "av1C") is_deep = (big_endian_at(box.content, 2, 1) & 0x40U) != 0;
                         if (box.type == "hvcC") is_deep = big_endian_at(box.content, 17, 1) % 8 != 0;
                         if (box.type == "av1C") av1_configuration = box.content;
                         if (box.type == "colr" && as_text(box.content).starts_with("nclx"))
                           named_colors.push_back(box.content);
                       });
  constexpr std::size_t kNclxBytes = 11;
  if (!is_gray && named_colors.size() == 1 && named_colors[0].size() == kNclxBytes &&
      !is_derived(primary, content_of(meta, "iref"))) {
    matrix_and_range = named_colors[0].last(3);
    subsampled = subsampled_coding(av1_configuration, matrix_and_range);
  }
  for_each_last_extent(content_of(meta, "iloc"), file, [&](std::uint64_t item, ByteView data) {
    has_lost_tail = has_lost_tail || (coded.contains(item) && has_zero_tail(data));
  });
}

Bytes HeifProperties::simplified(ByteView file) const {
  Bytes copy = copy_of(file);
  // An entry of 0 stands for no property.
  for (const ByteView entry : turns)
    std::fill_n(copy.begin() + (entry.data() - file.data()), entry.size(), 0);
  if (subsampled)
    std::ranges::copy(Bytes{0, 0, 0x80}, copy.begin() + (matrix_and_range.data() - file.data()));
  return copy;
}

}  // namespace warpline
