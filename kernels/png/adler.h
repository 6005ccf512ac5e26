#pragma once

#include "kernels/png/deflate_format.h"

// Adler-32 in parallel. Of n bytes d[i] it needs only the sums of d[i] and of i * d[i].

namespace warpline::math::deflate {

inline constexpr std::uint32_t kAdlerModulus = 65521;

/// Makes the checksum of what `SumAdler` has added up.
WARPLINE_PORTABLE std::uint32_t adler_of(std::uint64_t sums, std::int64_t size) {
  const std::uint64_t plain = (1 + (sums & 0xFFFFFFFFU)) % kAdlerModulus;
  const std::uint64_t weighted = (sums >> 32U) % kAdlerModulus;
  const std::uint64_t running = (size % kAdlerModulus * plain + kAdlerModulus - weighted) % kAdlerModulus;
  return static_cast<std::uint32_t>(running << 16U | plain);
}

/// A job has `size`, which is below 2^32, `bytes()`, which may be read up to a multiple of 16, and
/// `adler_sums()`, which points to a number that starts as 0.
struct SumAdler {
  static constexpr int kThreads = 256;
  static constexpr int kGroupBytes = 1 << 16;
  using Shared = NothingShared;

  template <typename Job>
  static int groups(const Job& job) {
    return static_cast<int>(groups_of(job.size, kGroupBytes));
  }

  template <typename Team, typename Job>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const Job& job, int group) {
    const std::uint32_t first = static_cast<std::uint32_t>(group) * kGroupBytes;
    const auto count = static_cast<int>(lesser<std::int64_t>(job.size - std::int64_t{first}, kGroupBytes));
    const std::uint8_t* const bytes = job.bytes() + first;
    const std::uint64_t sums = team.total(groups_of(count, 16), [&](int piece) {
      const int at = 16 * piece;
      const auto packed = Packed<16>::load(bytes + at);
      std::uint32_t plain = 0;
      std::uint32_t weighted = 0;
      WARPLINE_UNROLL
      for (int i = 0; i < 16; ++i) {
        const int byte = at + i < count ? packed[i] : 0;
        plain += byte;
        weighted += i * byte;
      }
      return std::uint64_t{((first + at) % kAdlerModulus * plain + weighted) % kAdlerModulus} << 32U | plain;
    });
    if (team.is_leader())
      team.add(job.adler_sums(), (sums >> 32U) % kAdlerModulus << 32U | (sums & 0xFFFFFFFFU) % kAdlerModulus);
  }
};

}  // namespace warpline::math::deflate
