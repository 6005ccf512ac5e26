#include "ops/gather/gather.h"

#include <algorithm>
#include <cstring>

namespace warpline {
namespace {

using Offsets = GatherAction::Offsets;

/// `kBytes` is the pixel's size where it is a common one, so that a copy is a move or two; else 0.
template <int kBytes>
void gather_picture(const math::Gather gather, Size size, const std::uint8_t* source,
                    std::uint8_t* destination) {
  // In a quarter turn each column reads another source row: a tile's rows must stay in the cache.
  constexpr std::int64_t kTile = 64;
  const int pixel_bytes = kBytes != 0 ? kBytes : gather.pixel_bytes;
  for (std::int64_t top = 0; top < size.height; top += kTile) {
    for (std::int64_t left = 0; left < size.width; left += kTile) {
      const std::int64_t right = std::min(left + kTile, size.width);
      for (std::int64_t y = top; y < std::min(top + kTile, size.height); ++y) {
        std::uint8_t* row = destination + y * size.width * pixel_bytes;
        const std::int64_t row_offset = gather.row_offsets[y];
        for (std::int64_t x = left; x < right; ++x) {
          const std::int64_t offset = row_offset + gather.column_offsets[x];
          std::memcpy(row + x * pixel_bytes, math::gathered_pixel(source, offset, pixel_bytes, gather.fill),
                      pixel_bytes);
        }
      }
    }
  }
}

/// This is for a gather that fills nothing, and whose columns are neighbours.
void copy_rows(const math::Gather gather, Size size, const std::uint8_t* source, std::uint8_t* destination) {
  const std::int64_t row_bytes = size.width * gather.pixel_bytes;
  for (std::int64_t y = 0; y < size.height; ++y) {
    std::memcpy(destination + y * row_bytes,
                source + (gather.row_offsets[y] + gather.column_offsets[0]) * gather.pixel_bytes, row_bytes);
  }
}

auto gather_function(int pixel_bytes) {
  switch (pixel_bytes) {
    case 1:
      return gather_picture<1>;
    case 2:
      return gather_picture<2>;
    case 3:
      return gather_picture<3>;
    case 4:
      return gather_picture<4>;
    case 6:
      return gather_picture<6>;
    case 8:
      return gather_picture<8>;
    case 12:
      return gather_picture<12>;
    default:
      return gather_picture<0>;
  }
}

Offsets ramp(std::int64_t length, std::int64_t stride, bool reversed) {
  Offsets offsets(length);
  for (std::int64_t i = 0; i < length; ++i) offsets[i] = (reversed ? length - 1 - i : i) * stride;
  return offsets;
}

/// The offsets of `length` rows or columns from `first` on, of which those beyond `whole` are filled.
Offsets stretch_of(std::int64_t first, std::int64_t length, std::int64_t whole, std::int64_t stride) {
  Offsets offsets(length);
  for (std::int64_t i = 0; i < length; ++i)
    offsets[i] = first + i >= 0 && first + i < whole ? (first + i) * stride : math::kFillOffset;
  return offsets;
}

Slot add_gather(Program& program, Slot slot, Offsets rows, Offsets columns, Bytes fill = {}) {
  const Layout result = with_size(program.layout(slot), {std::ssize(columns), std::ssize(rows)});
  fill.resize(pictures_of(result).channels * size_of(result.type));
  return program.add(std::make_shared<GatherAction>(std::move(rows), std::move(columns), std::move(fill)),
                     slot, {result});
}

}  // namespace

Pictures gathered_pictures(const Layout& layout) {
  return layout.shape.size() == 1 ? Pictures{1, 1, layout.shape[0], 1} : pictures_of(layout);
}

math::Gather GatherAction::bind(const std::int64_t* rows, const std::int64_t* columns) const {
  math::Gather gather{rows, columns, static_cast<int>(fill_.size()), {}};
  std::ranges::copy(fill_, gather.fill);
  return gather;
}

void GatherAction::run(const HostCall& call) const {
  const math::Gather gather = bind(rows_.data(), columns_.data());
  const Pictures from = gathered_pictures(call.input.layout);
  const Pictures to = gathered_pictures(call.outputs[0].layout);
  const auto is_gap = [](std::int64_t left, std::int64_t right) { return right != left + 1; };
  const bool keeps_rows = columns_.front() >= 0 && std::ranges::min(rows_) >= 0 &&
                          std::ranges::adjacent_find(columns_, is_gap) == columns_.end();
  for (std::int64_t n = 0; n < from.count; ++n) {
    (keeps_rows ? copy_rows : gather_function(gather.pixel_bytes))(
        gather, to.size(), call.input.data.data() + n * from.height * from.width * gather.pixel_bytes,
        call.outputs[0].data.data() + n * to.height * to.width * gather.pixel_bytes);
  }
}

std::shared_ptr<const Action> GatherAction::narrowed(const Box& part) const {
  const auto some = [](const Offsets& all, std::int64_t first, std::int64_t count) {
    return Offsets(all.begin() + first, all.begin() + first + count);
  };
  return std::make_shared<GatherAction>(some(rows_, part.top, part.size.height),
                                        some(columns_, part.left, part.size.width), fill_);
}

Outline oriented_shape(Outline input, int orientation) {
  input.require_picture();
  if (turns_sideways(orientation))
    std::swap(input.shape[input.height_axis()], input.shape[input.height_axis() + 1]);
  return input;
}

Slot plan_orient(Program& program, Slot slot, int orientation) {
  if (orientation == 1) return slot;
  const Pictures stored = pictures_of(program.layout(slot));
  Offsets rows = ramp(stored.height, stored.width, reads_from_bottom(orientation));
  Offsets columns = ramp(stored.width, 1, reads_from_right(orientation));
  if (turns_sideways(orientation)) std::swap(rows, columns);
  return add_gather(program, slot, std::move(rows), std::move(columns));
}

Slot plan_pick(Program& program, Slot slot, Offsets rows, Offsets columns) {
  const std::int64_t width = pictures_of(program.layout(slot)).width;
  for (std::int64_t& row : rows) row *= width;
  return add_gather(program, slot, std::move(rows), std::move(columns));
}

Slot plan_mask(Program& program, Slot slot, const std::vector<bool>& rows, const std::vector<bool>& columns) {
  const auto offsets = [](const std::vector<bool>& kept, std::int64_t stride) {
    Offsets all = ramp(std::ssize(kept), stride, false);
    for (std::size_t i = 0; i < kept.size(); ++i) all[i] = kept[i] ? all[i] : math::kFillOffset;
    return all;
  };
  const Layout layout = program.layout(slot);
  const Bytes zero(gathered_pictures(layout).channels * size_of(layout.type));
  return program.add(
      std::make_shared<GatherAction>(offsets(rows, std::ssize(columns)), offsets(columns, 1), zero), slot,
      {layout});
}

Slot plan_box(Program& program, Slot slot, const Box& box, Bytes fill) {
  const Size size = pictures_of(program.layout(slot)).size();
  return add_gather(program, slot, stretch_of(box.top, box.size.height, size.height, size.width),
                    stretch_of(box.left, box.size.width, size.width, 1), std::move(fill));
}

}  // namespace warpline
