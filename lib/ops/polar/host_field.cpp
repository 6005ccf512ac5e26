#include "ops/polar/host_field.h"

#include <algorithm>
#include <vector>

// Highway compiles the rest of this file once for each instruction set, and the compiler vectorises the
// loops.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/polar/host_field.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

/// Points are copied in, computed and copied out in whole chunks. So output may lie over input, and no point
/// takes a scalar path, which could round differently.
template <typename Real>
struct Chunk {
  static constexpr int kPoints = 128;

  alignas(64) Real first[kPoints] = {};
  alignas(64) Real second[kPoints] = {};

  HWY_INLINE void load(const Field<const void>& field, std::int64_t row, std::int64_t start, int count) {
    const Real* __restrict__ seconds = math::place_in<const Real>(field, field.second, row, start);
    if (math::is_interleaved<Real>(field)) {
      const Real* __restrict__ pairs = seconds - 1;
      for (int i = 0; i < count; ++i) {
        first[i] = pairs[2 * i];
        second[i] = pairs[2 * i + 1];
      }
      return;
    }
    copy(seconds, field.step, second, 1, count);
    if (field.first == nullptr) return std::fill(first, first + count, Real{1});
    copy(math::place_in<const Real>(field, field.first, row, start), field.step, first, 1, count);
  }

  HWY_INLINE void store(const Field<void>& field, std::int64_t row, std::int64_t start, int count) const {
    if (math::is_interleaved<Real>(field)) {
      Real* __restrict__ pairs = math::place_in<Real>(field, field.first, row, start);
      for (int i = 0; i < count; ++i) {
        pairs[2 * i] = first[i];
        pairs[2 * i + 1] = second[i];
      }
      return;
    }
    if (field.first != nullptr)
      copy(first, 1, math::place_in<Real>(field, field.first, row, start), field.step, count);
    if (field.second != nullptr)
      copy(second, 1, math::place_in<Real>(field, field.second, row, start), field.step, count);
  }

  HWY_NOINLINE HWY_FLATTEN void to_polar(math::AngleScale<Real> scale) {
    for (int i = 0; i < kPoints; ++i) {
      const auto [magnitude, angle] = math::to_polar(first[i], second[i], scale);
      first[i] = magnitude;
      second[i] = angle;
    }
  }

  template <bool kInDegrees>
  HWY_NOINLINE HWY_FLATTEN void to_cartesian(Chunk& __restrict__ result) const {
    int unusual = 0;
    for (int i = 0; i < kPoints; ++i) {
      const bool is_usual = math::is_usual_angle(second[i]);
      const auto [cosine, sine] = math::direction_of_usual(is_usual ? second[i] : 0, kInDegrees);
      unusual |= is_usual ? 0 : 1;
      result.first[i] = first[i] * cosine;
      result.second[i] = first[i] * sine;
    }
    for (int i = 0; unusual != 0 && i < kPoints; ++i) {
      if (math::is_usual_angle(second[i])) continue;
      const auto [cosine, sine] = math::direction_of_any(second[i], kInDegrees);
      result.first[i] = first[i] * cosine;
      result.second[i] = first[i] * sine;
    }
  }

  /// Works from three rows of gray, each of which begins a pixel to the left.
  template <typename Sample, typename Sum>
  HWY_NOINLINE HWY_FLATTEN void sobel(const Sum* __restrict__ above, const Sum* __restrict__ own,
                                      const Sum* __restrict__ below, math::AngleScale<Real> scale) {
    using Row = math::SobelRow<Sum>;
    for (int i = 0; i < kPoints; ++i) {
      const auto [magnitude, angle] = math::sobel_polar<Sample>(
          Row::of(above[i], above[i + 1], above[i + 2]), Row::of(own[i], own[i + 1], own[i + 2]),
          Row::of(below[i], below[i + 1], below[i + 2]), scale);
      first[i] = magnitude;
      second[i] = angle;
    }
  }

 private:
  HWY_INLINE static void copy(const Real* from, std::int64_t from_step, Real* to, std::int64_t to_step,
                              int count) {
    if (from_step == 1 && to_step == 1) {
      std::copy_n(from, count, to);
    } else {
      for (int i = 0; i < count; ++i) to[i * to_step] = from[i * from_step];
    }
  }
};

template <typename Real>
void convert_as(const FieldConversion& conversion) {
  const auto scale = math::AngleScale<Real>::of(conversion.angles);
  Chunk<Real> chunk;
  Chunk<Real> cartesian;
  for (std::int64_t row = 0; row < conversion.height; ++row) {
    for (std::int64_t start = 0; start < conversion.width; start += chunk.kPoints) {
      const auto count = static_cast<int>(std::min<std::int64_t>(chunk.kPoints, conversion.width - start));
      chunk.load(conversion.from, row, start, count);
      !conversion.inverse            ? chunk.to_polar(scale)
      : conversion.angles.in_degrees ? chunk.template to_cartesian<true>(cartesian)
                                     : chunk.template to_cartesian<false>(cartesian);
      (conversion.inverse ? cartesian : chunk).store(conversion.to, row, start, count);
    }
  }
}

void convert(const FieldConversion& conversion) {
  conversion.type == ElementType::f64 ? convert_as<double>(conversion) : convert_as<float>(conversion);
}

/// Fills `gray` from a pixel before the row to a pixel after it.
template <int kChannels, typename Sample, typename Sum>
HWY_NOINLINE HWY_FLATTEN void load_gray(const Sample* __restrict__ row, int width, Sum* __restrict__ gray) {
  for (std::int64_t x = 0; x < width; ++x) gray[x + 1] = math::gray_of<kChannels>(row + x * kChannels);
  gray[0] = gray[math::mirrored(-1, width) + 1];
  gray[width + 1] = gray[math::mirrored(width, width) + 1];
}

template <typename Sample, int kChannels>
void gradient_as(const math::Gradient& gradient, AngleFormat angles, std::int64_t first_row,
                 std::int64_t end_row) {
  using Real = math::GradientReal<Sample>;
  const auto scale = math::AngleScale<Real>::of(angles);
  const int width = gradient.width;
  Chunk<Real> chunk;
  // The three latest rows, with room for a whole last chunk.
  const std::size_t pitch = width + chunk.kPoints + 2;
  std::vector<math::SobelSum<Sample>> grays(3 * pitch);
  const auto gray = [&](int y) { return &grays[(y + 3) % 3 * pitch]; };
  for (std::int64_t row = first_row; row < end_row; ++row) {
    const auto y = static_cast<int>(row % gradient.height);
    for (int near = row == first_row || y == 0 ? y - 1 : y + 1; near <= y + 1; ++near) {
      const std::int64_t source_row = row - y + math::mirrored(near, gradient.height);
      load_gray<kChannels>(static_cast<const Sample*>(gradient.source) + source_row * width * kChannels,
                           width, gray(near));
    }
    for (int x = 0; x < width; x += chunk.kPoints) {
      chunk.template sobel<Sample>(gray(y - 1) + x, gray(y) + x, gray(y + 1) + x, scale);
      chunk.store(gradient.to, row, x, std::min(chunk.kPoints, width - x));
    }
  }
}

void gradient_rows(const math::Gradient& gradient, AngleFormat angles, std::int64_t first_row,
                   std::int64_t end_row) {
  math::visit_gradient_kind(gradient, [&](auto sample, auto channels) {
    gradient_as<typename decltype(sample)::Type, channels.kValue>(gradient, angles, first_row, end_row);
  });
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(convert);
HWY_EXPORT(gradient_rows);

void convert_field_on_host(const FieldConversion& conversion) {
  HWY_DYNAMIC_DISPATCH(convert)(conversion);
}

void gradient_on_host(const math::Gradient& gradient, AngleFormat angles, std::int64_t first_row,
                      std::int64_t end_row) {
  HWY_DYNAMIC_DISPATCH(gradient_rows)(gradient, angles, first_row, end_row);
}

}  // namespace warpline
#endif
