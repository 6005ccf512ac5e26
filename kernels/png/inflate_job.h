#pragma once

#include "kernels/png/deflate_format.h"

// A zlib stream is inflated in two passes, each by one group. The first decodes its tokens, and notes for
// each byte what it is or where it is copied from (inflate_tokens.h). The second follows the copies
// (inflate_copies.h).

namespace warpline::math::deflate {

/// A stream lies in a file as several parts. This one starts at the offset `source` there, and at `start` in
/// the stream.
struct StreamPart {
  int source, start;
};

/// An entry below kFirstCopyEntry is a byte plus 1, and from there on it counts the distance of a copy
/// from 1. An entry of 0 goes on with the copy before it, and never stands at a multiple of kEntriesAtOnce.
inline constexpr int kFirstCopyEntry = 257;
inline constexpr int kEntriesAtOnce = 8;
/// An int counts the bits of a stream of this length.
inline constexpr int kMostStreamBytes = 240 << 20;

struct InflateFindings {
  std::uint64_t adler_sums;
  /// The stream is well formed, gives exactly the expected number of bytes, and ends with its checksum.
  int is_decoded;
};

struct InflateJob {
  /// The stream's length includes its header and its checksum. It must give `size` bytes, at least one.
  int stream_bytes, size;
  InflateFindings* findings;

  const std::uint8_t* file;
  /// One more part follows the last, which starts at the stream's end.
  const StreamPart* parts;
  int part_count;
  /// The parts are joined here.
  std::uint32_t* words;
  /// There is an entry for each byte, up to a multiple of kEntriesAtOnce. The bytes then replace the first
  /// half of them.
  std::uint16_t* entries;

  WARPLINE_PORTABLE int word_count() const { return groups_of(stream_bytes, 4); }
  WARPLINE_PORTABLE std::uint8_t* bytes() const { return reinterpret_cast<std::uint8_t*>(entries); }
  WARPLINE_PORTABLE std::uint64_t* adler_sums() const { return &findings->adler_sums; }
};

/// Joins the stream's parts. Further groups clear the entries.
struct JoinStream {
  static constexpr int kThreads = 256;
  static constexpr int kGroupBytes = 1 << 14;
  static constexpr int kGroupEntries = 1 << 15;
  using Shared = NothingShared;

  static int groups(const InflateJob& job) {
    return groups_of(job.stream_bytes, kGroupBytes) + groups_of(job.size, kGroupEntries);
  }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const InflateJob& job, int group) {
    if (const int clearing = group - groups_of(job.stream_bytes, kGroupBytes); clearing >= 0) {
      const int first = clearing * kGroupEntries;
      team.for_each(groups_of(lesser(job.size - first, int{kGroupEntries}), kEntriesAtOnce),
                    [&](int i) { Packed<16>{}.store(job.entries + (first + i * kEntriesAtOnce)); });
      return;
    }
    auto* const stream = reinterpret_cast<std::uint8_t*>(job.words);
    if (group == 0 && team.is_leader()) {
      *job.findings = {};
      for (int i = job.stream_bytes; i % 4 != 0; ++i) stream[i] = 0;
    }
    const int end = lesser((group + 1) * kGroupBytes, job.stream_bytes);
    int at = group * kGroupBytes;
    for (int part = last_at_most(job.part_count, at, [&](int i) { return job.parts[i].start; }); at < end;
         ++part) {
      const int stop = lesser(job.parts[part + 1].start, end);
      const std::uint8_t* const source = job.file + (job.parts[part].source + at - job.parts[part].start);
      team.for_each(stop - at, [&](int i) { stream[at + i] = source[i]; });
      at = stop;
    }
  }
};

}  // namespace warpline::math::deflate
