#include "ops/tensor/tile_tables.h"

#include <algorithm>
#include <numeric>

#include "core/layout.h"

namespace warpline {
namespace {

/// Axes, the innermost first.
using Order = std::vector<int>;

/// Chooses the box of words that is one tile.
class TileShape {
 public:
  TileShape(const Permutation& permutation, int word_bytes, int vector_bytes)
      : lengths(permutation.lengths),
        result_order(permutation.axes.rbegin(), permutation.axes.rend()),
        word_bytes_(word_bytes),
        vector_bytes_(vector_bytes) {
    if (result_order.front() + 1 == std::ssize(lengths)) lengths.back() /= word_bytes;
    source_order.resize(lengths.size());
    std::iota(source_order.rbegin(), source_order.rend(), 0);
    tile.assign(lengths.size(), 1);
    // The shorter of the two runs is doubled while there is room, and then takes what is left.
    for (const bool doubles : {true, false}) {
      for (bool grew = true; grew;) {
        const bool source_first = run_words(source_order) < run_words(result_order);
        grew = grow(source_first ? source_order : result_order, doubles) ||
               grow(source_first ? result_order : source_order, doubles);
      }
    }
    // The last tile overlaps its neighbour, so the tiles are made no longer than their number needs.
    for (std::size_t axis = 0; axis < tile.size(); ++axis)
      tile[axis] =
          std::min(tile[axis],
                   round_up(divide_up(lengths[axis], divide_up(lengths[axis], tile[axis])), sector_words()));
  }

  /// Whether every run of every tile starts and ends at a whole vector.
  bool is_aligned() const {
    return std::ranges::all_of(std::array{&source_order, &result_order}, [&](const Order* order) {
      const std::int64_t run = run_words(*order) * word_bytes_;
      const auto axis = first_partial(*order);
      const std::int64_t line = axis == order->end() ? run : run / tile[*axis] * lengths[*axis];
      return run % vector_bytes_ == 0 && line % vector_bytes_ == 0;
    });
  }

  /// Returns the strides in bytes of `sides` laid out in that order.
  Shape strides(const Shape& sides, const Order& order) const {
    Shape result(sides.size());
    std::int64_t stride = word_bytes_;
    for (const int axis : order) result[axis] = std::exchange(stride, stride * sides[axis]);
    return result;
  }

  /// The offset under `axis_strides` of every word of a tile, taken in that order.
  std::vector<std::int64_t> offsets(const Order& order, const Shape& axis_strides) const {
    std::vector<std::int64_t> all = {0};
    for (const int axis : order) {
      const std::size_t inner = all.size();
      all.resize(inner * tile[axis]);
      for (std::size_t i = inner; i < all.size(); ++i) all[i] = all[i - inner] + axis_strides[axis];
    }
    return all;
  }

  Shape lengths;
  Shape tile;
  Order source_order;
  Order result_order;

 private:
  /// Runs that are multiples of this write whole sectors of a GPU's memory.
  std::int64_t sector_words() const { return 32 / word_bytes_; }

  Order::const_iterator first_partial(const Order& order) const {
    return std::ranges::find_if(order, [&](int axis) { return tile[axis] < lengths[axis]; });
  }

  std::int64_t run_words(const Order& order) const {
    std::int64_t words = 1;
    for (const int axis : order) {
      words *= tile[axis];
      if (tile[axis] < lengths[axis]) break;
    }
    return words;
  }

  bool grow(const Order& order, bool doubles) {
    const auto axis = first_partial(order);
    if (axis == order.end()) return false;
    const std::int64_t room = math::Transposition::tile_bytes(word_bytes_, vector_bytes_) / word_bytes_ /
                              (product(tile) / tile[*axis]);
    const std::int64_t wanted = doubles                  ? std::min(2 * tile[*axis], lengths[*axis])
                                : lengths[*axis] <= room ? lengths[*axis]
                                                         : room / sector_words() * sector_words();
    if (wanted > room || wanted <= tile[*axis]) return false;
    tile[*axis] = wanted;
    return true;
  }

  int word_bytes_;
  int vector_bytes_;
};

template <typename T>
std::vector<T> every_nth(const std::vector<T>& all, std::size_t step) {
  std::vector<T> some(all.size() / step);
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[i * step];
  return some;
}

}  // namespace

Permutation Permutation::of(const Layout& layout, const std::vector<int>& axes) {
  Permutation merged{layout.shape, axes};
  merged.lengths.push_back(static_cast<std::int64_t>(size_of(layout.type)));
  merged.axes.push_back(static_cast<int>(axes.size()));
  const auto drop = [&](int axis) {
    merged.lengths.erase(merged.lengths.begin() + axis);
    std::erase(merged.axes, axis);
    for (int& other : merged.axes) other -= other > axis ? 1 : 0;
  };
  for (auto axis = static_cast<int>(axes.size()); axis >= 0; --axis) {
    if (merged.lengths[axis] == 1) drop(axis);
  }
  for (auto axis = static_cast<int>(merged.axes.size()) - 1; axis > 0; --axis) {
    if (std::ranges::find(merged.axes, axis - 1) + 1 != std::ranges::find(merged.axes, axis)) continue;
    merged.lengths[axis - 1] *= merged.lengths[axis];
    drop(axis);
  }
  return merged;
}

TileTables::TileTables(const Permutation& permutation) {
  const bool last_axis_stays = permutation.axes.back() + 1 == std::ssize(permutation.axes);
  const int word = last_axis_stays ? math::word_bytes_of(permutation.lengths.back()) : 1;
  const int vector = TileShape(permutation, word, 16).is_aligned()              ? 16
                     : word < 4 && TileShape(permutation, word, 4).is_aligned() ? 4
                                                                                : word;
  const TileShape shape(permutation, word, vector);
  const Shape source_strides = shape.strides(shape.lengths, shape.source_order);
  const Shape result_strides = shape.strides(shape.lengths, shape.result_order);
  transposition_ = {word, vector, static_cast<int>(product(shape.tile) * word / vector), 1};
  // Tiles follow each other through the result, so that the parts of an unaligned sector are written
  // together.
  for (const int axis : shape.result_order) {
    const std::int64_t tiles = divide_up(shape.lengths[axis], shape.tile[axis]);
    if (tiles == 1) continue;
    transposition_.tiles *= tiles;
    transposition_.axes[transposition_.axis_count++] = {math::Divisor::of(tiles), shape.tile[axis],
                                                        shape.lengths[axis] - shape.tile[axis],
                                                        source_strides[axis], result_strides[axis]};
  }
  source_offsets_ = blob_.append(every_nth(shape.offsets(shape.source_order, source_strides), vector / word));
  result_offsets_ = blob_.append(every_nth(shape.offsets(shape.result_order, result_strides), vector / word));
  std::vector<std::uint16_t> staged;
  for (const std::int64_t byte :
       shape.offsets(shape.result_order, shape.strides(shape.tile, shape.source_order)))
    staged.push_back(math::Transposition::staged_at(static_cast<int>(byte), word));
  staged_words_ = blob_.append(staged);
}

math::Transposition TileTables::bind(const void* base) const {
  math::Transposition transposition = transposition_;
  transposition.source_offsets = TableBlob::at<std::int64_t>(base, source_offsets_);
  transposition.result_offsets = TableBlob::at<std::int64_t>(base, result_offsets_);
  transposition.staged_words = TableBlob::at<std::uint16_t>(base, staged_words_);
  return transposition;
}

}  // namespace warpline
