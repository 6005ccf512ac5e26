#pragma once

#include "ops/dct/dct_action.h"

namespace warpline {

/// One thread's share of a part of a pass on the CPU. `source` may be `destination`.
struct HostLines {
  /// Lines go through in bundles of at most this many, and long ones in pairs.
  static constexpr int kMostLines = 32;
  static constexpr int kLongestBundled = 1 << 16;

  const DctAction::Part& part;
  const void* source;
  bool reads_bytes;
  void* destination;
  bool is_f64;
  /// The lines are dealt into `shares` equal runs, the same bundles whatever their number.
  int share;
  int shares;
  Allocator& scratch;
};

/// In the best instruction set of this CPU.
void transform_on_host(const HostLines& work);

}  // namespace warpline
