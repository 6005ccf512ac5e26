#include "graph/outline.h"

#include <algorithm>

#include "core/error.h"

namespace warpline {

bool Lengths::narrow(Lengths other) {
  const Lengths both{std::max(least, other.least), std::min(most, other.most)};
  if (both.least > both.most) return false;
  *this = both;
  return true;
}

Outline Outline::of(const Layout& layout) {
  Outline outline{layout.type, std::vector<Lengths>(layout.shape.size()), layout.is_image};
  std::ranges::transform(layout.shape, outline.shape.begin(), Lengths::exactly);
  return outline;
}

Layout Outline::layout() const {
  Layout smallest{type, Shape(shape.size()), is_image};
  std::ranges::transform(shape, smallest.shape.begin(), &Lengths::least);
  return smallest;
}

Layout Outline::layout_like(const Layout& source) const {
  Layout result = layout();
  if (is_image) {
    result.extra_bands = source.extra_bands;
    result.is_in_levels = source.is_in_levels;
  }
  return result;
}

int Outline::require_axis(int axis, std::string_view option) const {
  if (axis < -rank() || axis >= rank()) {
    fail(ErrorCode::mismatch, "{}: axis {} is out of range for the shape {}", spell_option(option), axis,
         to_string(*this));
  }
  return axis_index(axis, shape.size());
}

void Outline::require_picture() {
  const auto has_side = [this](int axis) { return shape[axis].narrow({1, kMaxSide}); };
  // Where none of the arrays is a picture, the smallest is none, and `pictures_of` tells why.
  if (!narrow_to_picture() || !has_side(height_axis()) || !has_side(height_axis() + 1)) pictures_of(layout());
  require_real(type);
}

bool Outline::narrow_to_picture() {
  return rank() == 2 || ((rank() == 3 || rank() == 4) &&
                         shape.back().narrow({1, is_image ? INT64_MAX : kMostColorChannels}));
}

bool Outline::narrow_last_axis(std::int64_t length) {
  return rank() > 0 && shape.back().narrow(Lengths::exactly(length));
}

bool Outline::narrow_to(const Shape& known) {
  return std::ranges::equal(shape, known, [](Lengths& lengths, std::int64_t length) {
    return lengths.narrow(Lengths::exactly(length));
  });
}

std::string to_string(const Outline& outline) {
  return to_string(outline.layout().shape);
}

Outline resized(Outline picture, Lengths width, Lengths height, bool has_transparent_fill) {
  picture.shape[picture.height_axis()] = height;
  picture.shape[picture.height_axis() + 1] = width;
  if (!has_transparent_fill || !picture.is_image) return picture;
  if (picture.rank() == 2) {
    picture.shape.push_back(Lengths::exactly(2));
  } else if (std::int64_t& channels = picture.shape.back().most; channels == 1 || channels == 3) {
    ++channels;
  }
  return picture;
}

Outlines any_array() {
  constexpr std::size_t kMostAxesInNumpy = 64;
  Outlines all;
  for (std::size_t rank = 0; rank <= kMostAxesInNumpy; ++rank) {
    const std::vector<Lengths> shape(rank);
    all.insert({{ElementType::f32, shape}, {ElementType::c64, shape}});
    if (rank >= 2 && rank <= 4) all.insert({ElementType::f32, shape, true});
  }
  return all;
}

}  // namespace warpline
