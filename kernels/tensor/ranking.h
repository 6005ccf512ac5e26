#pragma once

#include <cstdint>

#include "kernels/common/element.h"

// Elements of every real type are ranked by unsigned keys, so that one body of code sorts them all.

namespace warpline::math {

/// Turns the bits of an element into a key that rises with its value. Both zeros get one key. So do all
/// NaNs, and theirs is the greatest, as in `torch.topk`.
struct Ordering {
  /// The size of an element.
  int bytes;
  /// The sign bit, or 0 for an unsigned type.
  std::uint64_t sign;
  /// The bits of infinity, or 0 for an integer type.
  std::uint64_t infinity;

  static Ordering of(ElementType type) {
    Ordering ordering{};
    visit_real_type(type, [&](auto tag) {
      using T = typename decltype(tag)::Type;
      ordering = {sizeof(T), std::is_unsigned_v<T> ? 0 : std::uint64_t{1} << (8 * sizeof(T) - 1), 0};
    });
    if (type == ElementType::f16) ordering.infinity = Half::kInfinity;
    if (type == ElementType::f32) ordering.infinity = with_same_bits<std::uint32_t>(HUGE_VALF);
    if (type == ElementType::f64) ordering.infinity = with_same_bits<std::uint64_t>(HUGE_VAL);
    return ordering;
  }

  /// `Key` is an unsigned type of at least `bytes`. The key of a float is never 0.
  template <typename Key>
  WARPLINE_PORTABLE Key key_of(Key bits) const {
    const auto middle = static_cast<Key>(sign);
    if (infinity == 0) return bits ^ middle;
#ifdef __CUDA_ARCH__
    if (sizeof(Key) == 4 && bytes == 4) {
      // On a GPU, adding 0 gives one NaN for all, which is positive, and one zero. Keys need not be the
      // host's.
      const int plain = __float_as_int(__fadd_rn(__uint_as_float(bits), 0));
      return plain ^ (plain >> 31 | middle);
    }
#endif
    const Key magnitude = bits & (middle - 1);
    if (magnitude > static_cast<Key>(infinity)) return middle + static_cast<Key>(infinity) + 1;
    return bits >= middle ? middle - magnitude : middle + magnitude;
  }

  /// Calls `visit(Tag<Word>{})` for the unsigned type of an element's size. Elements of 8 bytes have keys
  /// of that size, and all others may have keys of 4.
  WARPLINE_ANY_VISITOR
  template <typename Key, typename Visitor>
  WARPLINE_PORTABLE void visit_word(Visitor&& visit) const {
    if constexpr (sizeof(Key) == 8) {
      visit(Tag<std::uint64_t>{});
    } else if (bytes == 4) {
      visit(Tag<std::uint32_t>{});
    } else {
      bytes == 2 ? visit(Tag<std::uint16_t>{}) : visit(Tag<std::uint8_t>{});
    }
  }

  /// The same, for keys of 8 bytes whatever the type.
  WARPLINE_ANY_VISITOR
  template <typename Visitor>
  WARPLINE_PORTABLE void visit_any_word(Visitor&& visit) const {
    bytes == 8 ? visit_word<std::uint64_t>(visit) : visit_word<std::uint32_t>(visit);
  }
};

/// An element's key, and its place in its line.
template <typename Key, typename Index>
struct alignas(2 * sizeof(Key)) Ranked {
  Key key;
  Index index;

  /// The greater key comes first, and of equal ones the earlier.
  WARPLINE_PORTABLE bool precedes(const Ranked& other) const {
    if constexpr (sizeof(Key) == 4) {
      return (std::uint64_t{key} << 32U | other.index) > (std::uint64_t{other.key} << 32U | index);
    } else {
      return key > other.key || (key == other.key && index < other.index);
    }
  }
};

using WideRanked = Ranked<std::uint64_t, std::int64_t>;

}  // namespace warpline::math
