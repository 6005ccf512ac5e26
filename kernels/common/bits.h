#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/common/stages.h"

// Instructions on bits and bytes that both devices have, under different names.

namespace warpline::math {

/// Returns the number of bits up to the highest that is set.
WARPLINE_PORTABLE int bit_width(int magnitude) {
#ifdef __CUDA_ARCH__
  return 32 - __clz(magnitude);
#else
  return magnitude == 0 ? 0 : 32 - __builtin_clz(magnitude);
#endif
}

/// These two need a mask that is not 0.
WARPLINE_PORTABLE int lowest_bit(std::uint64_t mask) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(mask)) - 1;
#else
  return __builtin_ctzll(mask);
#endif
}

WARPLINE_PORTABLE int highest_bit(std::uint64_t mask) {
#ifdef __CUDA_ARCH__
  return 63 - __clzll(static_cast<long long>(mask));
#else
  return 63 - __builtin_clzll(mask);
#endif
}

WARPLINE_PORTABLE int count_bits(std::uint64_t mask) {
#ifdef __CUDA_ARCH__
  return __popcll(mask);
#else
  return __builtin_popcountll(mask);
#endif
}

/// Returns the lowest `count` bits in reverse order, for a count from 1 to 16.
WARPLINE_PORTABLE unsigned reverse_bits(unsigned bits, int count) {
#ifdef __CUDA_ARCH__
  return __brev(bits) >> (32 - count);
#else
  bits = (bits & 0x5555U) << 1U | (bits >> 1U & 0x5555U);
  bits = (bits & 0x3333U) << 2U | (bits >> 2U & 0x3333U);
  bits = (bits & 0x0F0FU) << 4U | (bits >> 4U & 0x0F0FU);
  return ((bits & 0xFFU) << 8U | bits >> 8U) >> (16 - count);
#endif
}

/// Returns the 32 bits of two words that start `shift` % 32 bits from the top of `high`.
WARPLINE_PORTABLE std::uint32_t funnel_left(std::uint32_t high, std::uint32_t low, int shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(low, high, shift);
#else
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32U | low) << (shift & 31) >> 32U);
#endif
}

/// Returns the 32 bits of two words that start `shift` % 32 bits from the bottom of `low`.
WARPLINE_PORTABLE std::uint32_t funnel_right(std::uint32_t high, std::uint32_t low, int shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, shift);
#else
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32U | low) >> (shift & 31));
#endif
}

/// Asks a GPU to bring that line of its memory into the nearest cache. A CPU finds such lines by itself.
WARPLINE_PORTABLE void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
#endif
}

/// Bytes that a GPU moves with one instruction, to or from an address that is a multiple of N.
template <int N>
struct alignas(N) Packed {
  std::uint32_t words[N / 4];

  WARPLINE_PORTABLE int operator[](int i) const {
    return static_cast<int>(words[i / 4] >> (i % 4 * 8) & 255U);
  }
  /// Sets byte `i`, which must still be 0.
  WARPLINE_PORTABLE void set(int i, int value) {
    words[i / 4] |= static_cast<std::uint32_t>(value) << (i % 4 * 8);
  }

  /// These two take the bytes as numbers of 16 bits.
  WARPLINE_PORTABLE int half(int i) const { return static_cast<int>(words[i / 2] >> (i % 2 * 16) & 0xFFFFU); }
  WARPLINE_PORTABLE void set_half(int i, int value) {
    words[i / 2] |= static_cast<std::uint32_t>(value) << (i % 2 * 16);
  }

  WARPLINE_PORTABLE static Packed load(const void* bytes) {
#ifdef __CUDA_ARCH__
    return *static_cast<const Packed*>(bytes);
#else
    Packed packed;
    std::memcpy(&packed, bytes, N);
    return packed;
#endif
  }

  WARPLINE_PORTABLE void store(void* bytes) const {
#ifdef __CUDA_ARCH__
    *static_cast<Packed*>(bytes) = *this;
#else
    std::memcpy(bytes, this, N);
#endif
  }
};

/// Returns the 8 bytes at a multiple of 8, with the first one lowest.
WARPLINE_PORTABLE std::uint64_t load_aligned(const std::uint8_t* bytes) {
  return with_same_bits<std::uint64_t>(Packed<8>::load(bytes));
}

/// Does the same at any address. A GPU reads all three words of 4 bytes that they may lie in.
WARPLINE_PORTABLE std::uint64_t load_unaligned(const std::uint8_t* bytes) {
#ifdef __CUDA_ARCH__
  const auto offset = static_cast<int>(reinterpret_cast<std::uintptr_t>(bytes) % 4);
  const auto* const words = reinterpret_cast<const std::uint32_t*>(bytes - offset);
  return std::uint64_t{funnel_right(words[2], words[1], 8 * offset)} << 32U |
         funnel_right(words[1], words[0], 8 * offset);
#else
  return load_aligned(bytes);
#endif
}

/// Stores the parts' bytes from `first` up to `end`, in pieces as wide as the address allows.
template <int N>
WARPLINE_PORTABLE void store_unaligned(const Packed<8> (&parts)[N], std::uint8_t* destination, int end,
                                       int first = 0) {
  const auto address = reinterpret_cast<std::uintptr_t>(destination);
  const auto store_byte = [&](int i) {
    destination[i - first] = static_cast<std::uint8_t>(parts[i / 8][i % 8]);
  };
  if (end - first < 8 * N) {
    WARPLINE_UNROLL
    for (int i = 0; i < 8 * N; ++i) {
      if (i >= first && i < end) store_byte(i);
    }
  } else if (address % 8 == 0) {
    WARPLINE_UNROLL
    for (int i = 0; i < N; ++i) parts[i].store(destination + 8 * i);
  } else {
    const auto lead = static_cast<int>(-address % 4);
    const auto word = [&](int i) { return parts[i / 2].words[i % 2]; };
    WARPLINE_UNROLL
    for (int i = 0; i + 1 < 2 * N; ++i)
      Packed<4>{{funnel_right(word(i + 1), word(i), 8 * lead)}}.store(destination + lead + 4 * i);
    WARPLINE_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (i < lead) store_byte(i);
      if (i >= lead) store_byte(8 * N - 4 + i);
    }
  }
}

}  // namespace warpline::math
