// Average and Paeth need the bytes to the left and above, so a row cannot be spread over a vector. But
// rows that lag one another by a pixel are independent at each step. This file therefore unfilters a band of
// rows as a wavefront, with a lane for each row, and transposes tiles of the band to get there and back.

#include "codecs/png/png_unfilter.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <utility>

#include "kernels/png/row_filter.h"

namespace warpline {
namespace wavefront {
namespace {

/// Vectors of this width need no choice of instruction set: SSE2 and NEON have all that is used here.
constexpr int kLanes = 16;
using Vector = std::uint8_t __attribute__((vector_size(kLanes)));
using Tile = std::array<Vector, kLanes>;

Vector least(Vector a, Vector b) {
  return a < b ? a : b;
}

Vector most(Vector a, Vector b) {
  return a > b ? a : b;
}

/// Returns the lanes from `kFirst` on, of `a` followed by `b`.
template <int kFirst>
Vector window(Vector a, Vector b) {
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(a, b, (kFirst + kLane)...);
  }
  (std::make_integer_sequence<int, kLanes>());
}

/// Gives each lane the value of the one `kDistance` before it, or zero if there is none.
template <int kDistance>
Vector from_before(Vector v) {
  return window<kLanes - kDistance>(Vector{}, v);
}

/// Adds to each lane all those that lie a multiple of `kStride` before it.
template <int kStride>
Vector running_sums(Vector v) {
  if constexpr (kStride < kLanes) return running_sums<2 * kStride>(v + from_before<kStride>(v));
  return v;
}

/// Interleaving the halves turns the eight bits of a byte's place by one, so four rounds swap row and column.
[[gnu::always_inline]] inline void transpose(Tile& tile) {
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    const Tile old = tile;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kLanes / 2; ++i) {
      const Vector a = old[i];
      const Vector b = old[i + kLanes / 2];
      tile[2 * i] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      tile[2 * i + 1] =
          __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
  }
}

/// Paeth's predictor, in 8 bits. With the corner clamped between the other two, the estimate `left + up -
/// corner` mirrors it in that range. An end wins if the estimate lies in the third of the range next to it.
Vector paeth(Vector left, Vector up, Vector corner) {
  const Vector low = least(left, up);
  const Vector high = most(left, up);
  const Vector middle = least(most(corner, low), high);
  const Vector from_low = high - middle;
  const Vector from_high = middle - low;
  const Vector nearer = least(from_low, from_high);
  const Vector end = nearer == from_low ? low : high;
  return nearer <= most(from_low, from_high) - nearer ? end : middle;
}

Vector lanes_with(std::uint8_t filter, Vector filters) {
  return filters == filter ? ~Vector{} : Vector{};
}

/// Predicts each lane by its own filter. Sub, Up and None are Paeth's predictor with some of its inputs zero.
class Predictor {
 public:
  explicit Predictor(Vector filters)
      : takes_left_(lanes_with(kSub, filters) | lanes_with(kPaeth, filters)),
        takes_up_(lanes_with(kUp, filters) | lanes_with(kPaeth, filters)),
        takes_corner_(takes_left_ & takes_up_),
        averages_(lanes_with(kAverage, filters)) {}

  Vector operator()(Vector left, Vector up, Vector corner) const {
    const Vector average = (left & up) + ((left ^ up) >> 1);
    return paeth(left & takes_left_, up & takes_up_, corner & takes_corner_) + (average & averages_);
  }

 private:
  Vector takes_left_, takes_up_, takes_corner_, averages_;
};

/// The first lane has the finished row above the band, and lets it through as if it had no filter.
class Band {
 public:
  explicit Band(const FilteredRows& rows)
      : rows_(rows), lanes_(static_cast<int>(std::min<std::int64_t>(rows.count + 1, kLanes))) {}

  int rows() const { return lanes_ - 1; }
  /// A step is one byte of each lane.
  std::ptrdiff_t steps() const { return rows_.length + lag(lanes_ - 1); }

  Vector filters() const {
    Vector filters{};
    for (int lane = 1; lane < lanes_; ++lane) filters[lane] = rows_.filter(lane - 1);
    return filters;
  }

  /// Calls `copy(lane, offset, bytes, count)` for what lies within the rows, of the tile that starts at
  /// `step`.
  template <typename Copy>
  [[gnu::always_inline]] void for_each_part(std::ptrdiff_t step, Copy copy) const {
    if (lanes_ == kLanes && step >= lag(kLanes - 1) && step + kLanes <= rows_.length) {
#pragma GCC unroll 16
      for (int lane = 0; lane < kLanes; ++lane) copy(lane, 0, rows_.row(lane - 1) + step - lag(lane), kLanes);
      return;
    }
    for (int lane = 0; lane < lanes_; ++lane) {
      const std::ptrdiff_t start = step - lag(lane);
      const std::ptrdiff_t first = std::max<std::ptrdiff_t>(start, 0);
      const std::ptrdiff_t count = std::min(start + kLanes, rows_.length) - first;
      if (count > 0) copy(lane, first - start, rows_.row(lane - 1) + first, count);
    }
  }

 private:
  std::ptrdiff_t lag(int lane) const {
    return std::ptrdiff_t{lane} * rows_.pixel_bytes;
  }

  FilteredRows rows_;
  int lanes_;
};

/// A lane reads zeros until its row starts, and so gives the zeros that the filters assume left of a picture.
template <int kPixelBytes>
std::int64_t unfilter_band(const FilteredRows& rows) {
  const Band band(rows);
  const Predictor predict(band.filters());
  // These hold the last pixel's bytes, and those above them, for the steps of a tile and those before it.
  std::array<Vector, kPixelBytes + kLanes> lefts{};
  std::array<Vector, kPixelBytes + kLanes> corners{};
  for (std::ptrdiff_t step = 0; step < band.steps(); step += kLanes) {
    Tile tile{};
    const auto at = [&](int lane, std::ptrdiff_t offset) {
      return reinterpret_cast<std::uint8_t*>(&tile[lane]) + offset;
    };
    band.for_each_part(step, [&](int lane, std::ptrdiff_t offset, const std::uint8_t* bytes,
                                 std::size_t count) { std::memcpy(at(lane, offset), bytes, count); });
    transpose(tile);
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) {
      const Vector up = corners[i + kPixelBytes] = from_before<1>(lefts[i]);
      lefts[i + kPixelBytes] = tile[i] += predict(lefts[i], up, corners[i]);
    }
    std::copy_n(&lefts[kLanes], kPixelBytes, lefts.begin());
    std::copy_n(&corners[kLanes], kPixelBytes, corners.begin());
    transpose(tile);
    band.for_each_part(step, [&](int lane, std::ptrdiff_t offset, std::uint8_t* bytes, std::size_t count) {
      std::memcpy(bytes, at(lane, offset), count);
    });
  }
  return band.rows();
}

/// Sub alone is a running sum, which needs no other row. OpenCV gives every row this filter.
template <int kPixelBytes>
void unfilter_sub(std::uint8_t* row, std::ptrdiff_t length) {
  std::ptrdiff_t at = 0;
  for (Vector done{}; at + kLanes <= length; at += kLanes) {
    Vector next;
    std::memcpy(&next, row + at, kLanes);
    done = running_sums<kPixelBytes>(next + window<kLanes - kPixelBytes>(done, Vector{}));
    std::memcpy(row + at, &done, kLanes);
  }
  for (at = std::max<std::ptrdiff_t>(at, kPixelBytes); at < length; ++at) row[at] += row[at - kPixelBytes];
}

template <int kPixelBytes>
std::int64_t unfilter(const FilteredRows& rows) {
  const std::uint8_t filter = rows.filter(0);
  if (filter == kAverage || filter == kPaeth) return unfilter_band<kPixelBytes>(rows);
  if (filter == kSub) unfilter_sub<kPixelBytes>(rows.first, rows.length);
  if (filter == kUp)
    std::transform(rows.first, rows.first + rows.length, rows.row(-1), rows.first, std::plus<std::uint8_t>());
  return 1;
}

}  // namespace
}  // namespace wavefront

std::int64_t unfilter_some(const FilteredRows& rows) {
  switch (rows.pixel_bytes) {
    case 1:
      return wavefront::unfilter<1>(rows);
    case 2:
      return wavefront::unfilter<2>(rows);
    case 3:
      return wavefront::unfilter<3>(rows);
    case 4:
      return wavefront::unfilter<4>(rows);
    case 6:
      return wavefront::unfilter<6>(rows);
    default:
      return wavefront::unfilter<8>(rows);
  }
}

}  // namespace warpline
