#include "core/layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "core/error.h"

namespace warpline {
namespace {

struct TypeFacts {
  std::string_view name;
  std::size_t size;
};

const TypeFacts& facts_of(ElementType type) {
  static constexpr std::array<TypeFacts, 14> kFacts = {{{"bool", 1},
                                                        {"u8", 1},
                                                        {"u16", 2},
                                                        {"u32", 4},
                                                        {"u64", 8},
                                                        {"i8", 1},
                                                        {"i16", 2},
                                                        {"i32", 4},
                                                        {"i64", 8},
                                                        {"f16", 2},
                                                        {"f32", 4},
                                                        {"f64", 8},
                                                        {"c64", 8},
                                                        {"c128", 16}}};
  return kFacts.at(static_cast<std::size_t>(type));
}

}  // namespace

std::size_t size_of(ElementType type) {
  return facts_of(type).size;
}

std::string_view name_of(ElementType type) {
  return facts_of(type).name;
}

std::size_t Layout::bytes() const {
  // Far above any memory, and low enough that sums of sizes cannot overflow.
  constexpr std::size_t kMaxBytes = std::size_t{1} << 56U;
  std::size_t total = size_of(type);
  for (const std::int64_t length : shape) {
    if (length < 0 || __builtin_mul_overflow(total, std::max<std::int64_t>(length, 1), &total) ||
        total > kMaxBytes) {
      fail(ErrorCode::too_large, "the shape {} is too large", to_string(shape));
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : total;
}

bool is_picture(const Layout& layout) {
  const Shape& shape = layout.shape;
  return shape.size() == 2 || ((shape.size() == 3 || shape.size() == 4) && shape.back() >= 1 &&
                               (shape.back() <= kMostColorChannels || layout.is_image));
}

bool is_batch(const Layout& layout) {
  return layout.shape.size() == 4;
}

int height_axis(const Layout& layout) {
  return is_batch(layout) ? 1 : 0;
}

bool has_alpha(const Layout& layout) {
  if (!layout.is_image || layout.extra_bands > 0) return false;
  const int channels = pictures_of(layout).channels;
  return channels == 2 || channels == 4;
}

bool is_float(ElementType type) {
  return type == ElementType::f16 || type == ElementType::f32 || type == ElementType::f64;
}

bool is_complex(ElementType type) {
  return type == ElementType::c64 || type == ElementType::c128;
}

ElementType real_type_of(ElementType type) {
  return type == ElementType::c64 ? ElementType::f32 : type == ElementType::c128 ? ElementType::f64 : type;
}

ElementType precision_for(ElementType type) {
  return real_type_of(type) == ElementType::f64 ? ElementType::f64 : ElementType::f32;
}

std::int64_t product(std::span<const std::int64_t> lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), std::int64_t{1}, std::multiplies());
}

void require_real(ElementType type) {
  if (is_complex(type)) {
    fail(ErrorCode::unsupported,
         "a complex array is not a picture; take its real part or its magnitude first");
  }
}

Pictures pictures_of(const Layout& layout) {
  const Shape& shape = layout.shape;
  if (!is_picture(layout)) {
    fail(ErrorCode::mismatch,
         "the shape {} is not a picture: expected (H, W), (H, W, C) or (N, H, W, C) with C from 1 to 4; "
         "move its channels last with 'warpline tensor transpose', or add a channel axis to a gray batch",
         to_string(shape));
  }
  const std::size_t axis = height_axis(layout);
  const Pictures pictures{is_batch(layout) ? shape[0] : 1, shape[axis], shape[axis + 1],
                          shape.size() == 2 ? 1 : static_cast<int>(shape.back())};
  if (pictures.height < 1 || pictures.width < 1) {
    fail(ErrorCode::mismatch, "the shape {} has no pixels", to_string(shape));
  }
  if (pictures.height > kMaxSide || pictures.width > kMaxSide) {
    fail(ErrorCode::too_large, "{}x{} has a side over {}", pictures.width, pictures.height, kMaxSide);
  }
  return pictures;
}

void check_pixel_limit(Size size, std::uint64_t max_pixels, std::string_view what) {
  if (static_cast<std::uint64_t>(size.width * size.height) > max_pixels) {
    fail(ErrorCode::too_large, "{} is {}x{}, more than `max_pixels` {}", what, size.width, size.height,
         max_pixels);
  }
}

Layout image_layout(ElementType type, Size size, int channels) {
  return with_channels({type, {size.height, size.width}, true}, channels);
}

Layout with_size(Layout layout, Size size) {
  const std::size_t axis = height_axis(layout);
  layout.shape[axis] = size.height;
  layout.shape[axis + 1] = size.width;
  return layout;
}

Layout with_channels(Layout layout, int channels) {
  const bool keeps_axis = is_batch(layout) || channels > 1;
  layout.shape.resize(height_axis(layout) + 2);
  if (keeps_axis) layout.shape.push_back(channels);
  layout.extra_bands = 0;
  return layout;
}

Layout with_type(Layout layout, ElementType type) {
  layout.type = type;
  return layout;
}

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace warpline
