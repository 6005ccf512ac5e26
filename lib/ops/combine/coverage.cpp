#include "ops/combine/coverage.h"

#include <algorithm>
#include <cmath>

namespace warpline {
namespace {

/// A picture covers this much beyond the centres of its outer pixels, so that the small errors of an
/// alignment take no row from it.
constexpr double kCoveredMargin = 0.25;

}  // namespace

Coverage::Coverage(Size canvas, const PlacedPicture& picture)
    : edges_(edges_of(picture.size, picture.matrix, kCoveredMargin)), box_{.size = canvas} {
  Span columns{canvas.width, 0};
  Span rows{canvas.height, 0};
  for (std::int64_t row = 0; row < canvas.height; ++row) {
    const Span span = span_of(row);
    if (span.first == span.end) continue;
    columns = {std::min(columns.first, span.first), std::max(columns.end, span.end)};
    rows = {std::min(rows.first, row), row + 1};
  }
  box_ = rows.end == 0 ? Box()
                       : Box{columns.first, rows.first, {columns.end - columns.first, rows.end - rows.first}};
}

Coverage::Span Coverage::span_of(std::int64_t row) const {
  if (row < box_.top || row >= box_.top + box_.size.height) return {};
  auto first = static_cast<double>(box_.left);
  auto last = static_cast<double>(box_.left + box_.size.width - 1);
  for (const math::Vector3<double>& edge : edges_) {
    const double at_origin = edge.y * static_cast<double>(row) + edge.z;
    if (edge.x > 0) first = std::max(first, std::ceil(-at_origin / edge.x));
    if (edge.x < 0) last = std::min(last, std::floor(-at_origin / edge.x));
    if (edge.x == 0 && at_origin < 0) return {};
  }
  return first <= last ? Span{static_cast<std::int64_t>(first), static_cast<std::int64_t>(last) + 1} : Span();
}

double Coverage::feather_at(std::int64_t column, std::int64_t row) const {
  // A pixel on the very edge must still count where no other picture covers it.
  constexpr double kLeast = 1e-4;
  const math::Vector3<double> pixel{static_cast<double>(column), static_cast<double>(row), 1};
  const auto between = [&](std::size_t edge) {
    const double near = dot(edges_.at(edge), pixel);
    const double far = dot(edges_.at(edge + 1), pixel);
    return kLeast + 2 * std::min(near, far) / (near + far);
  };
  return between(0) * between(2);
}

std::optional<Box> box_around(std::span<const PlacedPicture> pictures) {
  Point least{HUGE_VAL, HUGE_VAL};
  Point most{-HUGE_VAL, -HUGE_VAL};
  for (const PlacedPicture& picture : pictures) {
    for (const double x : {-kCoveredMargin, static_cast<double>(picture.size.width - 1) + kCoveredMargin}) {
      for (const double y :
           {-kCoveredMargin, static_cast<double>(picture.size.height - 1) + kCoveredMargin}) {
        const Point corner = mapped(picture.matrix, {x, y});
        if (!(dot(picture.matrix.w, {x, y, 1.0}) > 0 &&
              std::hypot(corner.x, corner.y) < static_cast<double>(kMaxSide) / 2))
          return std::nullopt;
        least = {std::min(least.x, corner.x), std::min(least.y, corner.y)};
        most = {std::max(most.x, corner.x), std::max(most.y, corner.y)};
      }
    }
  }
  const auto up = [](double value) { return static_cast<std::int64_t>(std::ceil(value)); };
  return Box{up(least.x), up(least.y), {1 - up(-most.x) - up(least.x), 1 - up(-most.y) - up(least.y)}};
}

// What all of them cover is convex, so a box fits into it if its top and bottom rows do.
Box common_box(Size canvas, std::span<const PlacedPicture> pictures) {
  std::vector<Coverage::Span> spans(canvas.height, {0, canvas.width});
  for (const PlacedPicture& picture : pictures) {
    const Coverage coverage(canvas, picture);
    for (std::int64_t row = 0; row < canvas.height; ++row) {
      const Coverage::Span own = coverage.span_of(row);
      spans[row] = {std::max(spans[row].first, own.first), std::min(spans[row].end, own.end)};
    }
  }
  Box best;
  for (std::int64_t top = 0; top < canvas.height; ++top) {
    const std::int64_t widest = spans[top].end - spans[top].first;
    for (std::int64_t bottom = canvas.height - 1;
         (bottom - top + 1) * widest > best.size.width * best.size.height && bottom >= top; --bottom) {
      const std::int64_t left = std::max(spans[top].first, spans[bottom].first);
      const Size size{std::min(spans[top].end, spans[bottom].end) - left, bottom - top + 1};
      if (size.width * size.height > best.size.width * best.size.height) best = {left, top, size};
    }
  }
  return best;
}

}  // namespace warpline
