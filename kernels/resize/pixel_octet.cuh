#pragma once

#include <cstdint>

namespace warpline::kernels {

/// Asks L2 for the whole stretch around the address: the next step and the next warp are about to read it.
__device__ inline uint2 load_pixels(const uint2* address) {
#if __CUDA_ARCH__ >= 800
  uint2 value;
  asm("ld.global.nc.L2::256B.v2.u32 {%0, %1}, [%2];" : "=r"(value.x), "=r"(value.y) : "l"(address));
  return value;
#else
  return __ldg(address);
#endif
}

/// Holds eight adjacent pixels of a row.
template <int kPlanes, bool kAligned>
struct PixelOctet {
  std::uint32_t words[2 * kPlanes + 2];

  /// Reads nothing beyond the word that holds the last of `bytes_left`, since pixels there weigh nothing.
  __device__ void load(const uint2* aligned, int bytes_left) {
    for (int i = 0; i < kPlanes + (kAligned ? 0 : 1); ++i) {
      const uint2 pair = 8 * i < bytes_left ? load_pixels(aligned + i) : uint2{};
      words[2 * i] = pair.x;
      words[2 * i + 1] = pair.y;
    }
  }

  __device__ void drop_bytes(unsigned skew) {
    for (int i = 0; i <= 2 * kPlanes; ++i) words[i] = skew >= 4 ? words[i + 1] : words[i];
    for (int i = 0; i < 2 * kPlanes; ++i) words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
  }

  __device__ uint2 plane(int c) const { return {plane_of_four(words, c), plane_of_four(words + kPlanes, c)}; }

 private:
  static __device__ std::uint32_t plane_of_four(const std::uint32_t* four, int c) {
    if constexpr (kPlanes == 1) {
      return four[0];
    } else if constexpr (kPlanes == 2) {
      return __byte_perm(four[0], four[1], c == 0 ? 0x6420 : 0x7531);
    } else if constexpr (kPlanes == 3) {
      // This takes apart r0 g0 b0 r1 | g1 b1 r2 g2 | b2 r3 g3 b3, by way of (g0 b0 g1 b1) and (r2 g2 r3 g3).
      const std::uint32_t early = __byte_perm(four[0], four[1], 0x5421);
      const std::uint32_t late = __byte_perm(four[1], four[2], 0x6532);
      return c == 0   ? __byte_perm(four[0], late, 0x6430)
             : c == 1 ? __byte_perm(early, late, 0x7520)
                      : __byte_perm(early, four[2], 0x7431);
    } else {
      // This gathers the half words that hold the plane from two pixels at a time.
      const auto of_two = [&](int pixel) {
        const int first = (pixel * kPlanes + c) / 2;
        const int second = first + kPlanes / 2;
        return __byte_perm(four[first / 2], four[second / 2],
                           0x5140 + first % 2 * 0x202 + second % 2 * 0x2020);
      };
      return __byte_perm(of_two(0), of_two(2), c % 2 == 0 ? 0x5410 : 0x7632);
    }
  }
};

}  // namespace warpline::kernels
