#pragma once

#include <cstdint>

// Wraps the tensor cores' 16x8x32 product of bytes, with exact 32-bit sums.

namespace warpline::kernels {

enum class Signed { neither, left, right };

// An instruction's operand types are part of its name, hence the macro.
#if __CUDA_ARCH__ >= 800
#define WARPLINE_MMA(types)                                        \
  asm("mma.sync.aligned.m16n8k32.row.col.s32." types               \
      ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]) \
      : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y))
#else
// Turing has only the 8x8x16 product; four of them take the same registers. Each is a statement of its own,
// since together they would need early clobbers, which nvcc 12.0 refuses.
#define WARPLINE_QUARTER(types, first, a, b)                                             \
  asm("mma.sync.aligned.m8n8k16.row.col.s32." types ".s32 {%0,%1}, {%2}, {%3}, {%0,%1};" \
      : "+r"(sums[first]), "+r"(sums[(first) + 1])                                       \
      : "r"(a), "r"(b))
#define WARPLINE_MMA(types)                    \
  WARPLINE_QUARTER(types, 0, left.x, right.x); \
  WARPLINE_QUARTER(types, 2, left.y, right.x); \
  WARPLINE_QUARTER(types, 0, left.z, right.y); \
  WARPLINE_QUARTER(types, 2, left.w, right.y)
#endif

/// Adds left * right to the sums. The whole warp must call it together.
template <Signed kSigned>
__device__ __forceinline__ void multiply_add(int (&sums)[4], uint4 left, uint2 right) {
  if constexpr (kSigned == Signed::left) {
    WARPLINE_MMA("s8.u8");
  } else if constexpr (kSigned == Signed::right) {
    WARPLINE_MMA("u8.s8");
  } else {
    WARPLINE_MMA("u8.u8");
  }
}

#undef WARPLINE_MMA
#undef WARPLINE_QUARTER

/// Clamps four numbers to 0..255, and packs them as the bytes of a word from the lowest up.
__device__ __forceinline__ std::uint32_t pack_bytes(int first, int second, int third, int fourth) {
  std::uint32_t upper;
  std::uint32_t all;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(upper) : "r"(fourth), "r"(third));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(all) : "r"(second), "r"(first), "r"(upper));
  return all;
}

/// Clamps two numbers to 0..65535, and packs them as the halves of a word from the lowest up.
__device__ __forceinline__ std::uint32_t pack_halves(int first, int second) {
  std::uint32_t both;
  asm("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(both) : "r"(second), "r"(first));
  return both;
}

}  // namespace warpline::kernels
