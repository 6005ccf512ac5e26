#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/common/element.h"

namespace warpline::math {

/// Finds the element of one array that goes with each element of a broadcast result.
struct Broadcast {
  /// A term is a group of neighbouring axes that the array has in full. Of 8 axes, at most 4 such groups lie
  /// between repeated ones.
  struct Term {
    /// One step along these axes spans this many of the result's elements.
    Divisor inner;
    /// The length is 0 if no axis comes before these.
    Divisor length;
    std::int64_t stride;
  };

  int term_count;
  Term terms[4];
  /// Within each run of this many of the result's elements, the offset advances by `step`, 0 or 1.
  std::int64_t run;
  int step;

  WARPLINE_PORTABLE std::int64_t offset_of(std::int64_t index) const {
    std::int64_t offset = 0;
    for (int i = 0; i < term_count; ++i) {
      std::int64_t place = terms[i].inner.value == 1 ? index : terms[i].inner.divide(index).quotient;
      if (terms[i].length.value != 0) place = terms[i].length.divide(place).remainder;
      offset += place * terms[i].stride;
    }
    return offset;
  }
};

struct Factor {
  const void* data;
  ElementType type;
  Broadcast broadcast;
};

/// This tells whether a factor of type T can have a product of type Product.
template <typename T, typename Product>
inline constexpr bool kPromotes = std::is_same_v<T, Product> ||
                                  (!std::is_same_v<Product, Half> && sizeof(T) <= sizeof(Product) &&
                                   (kIsComplex<Product> || !kIsComplex<T>));

template <typename Product, typename T>
WARPLINE_PORTABLE Product promoted(T value) {
  if constexpr (std::is_same_v<T, Product>) {
    return value;
  } else if constexpr (kIsComplex<T>) {
    return {value.re, value.im};
  } else if constexpr (kIsComplex<Product>) {
    return {static_cast<decltype(Product::re)>(value), 0};
  } else {
    return static_cast<Product>(value);
  }
}

/// The product of two halves is exact in f32, so it is rounded once.
WARPLINE_PORTABLE Half operator*(Half a, Half b) {
  return Half::nearest(static_cast<float>(a) * static_cast<float>(b));
}

/// Calls `visit(Tag<Product>{})` for a float or complex type.
template <typename Visitor>
inline void visit_product_type(ElementType type, Visitor&& visit) {
  if (type == ElementType::f16) return visit(Tag<Half>{});
  if (type == ElementType::f32) return visit(Tag<float>{});
  if (type == ElementType::f64) return visit(Tag<double>{});
  if (type == ElementType::c64) return visit(Tag<Complex<float>>{});
  visit(Tag<Complex<double>>{});
}

}  // namespace warpline::math
